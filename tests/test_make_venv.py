"""scripts/make-venv, on a PATH that holds only stand-ins for Python and uv."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
# Installing pip would take seconds.
WANTED_PYTHON = f"""[ "$2" = venv ] || exec {sys.executable} "$@"
{sys.executable} "$@" --without-pip && : >"$4/bin/pip" && chmod +x "$4/bin/pip"
"""
NEWER_PYTHON = '[ "$1" = -c ] && echo 3.15'


@pytest.fixture
def make_venv(tmp_path):
    (tools := tmp_path / "bin").mkdir()
    for name in ("cat", "chmod", "dirname", "mktemp", "rm"):
        (tools / name).symlink_to(shutil.which(name))
    shutil.copytree(CHECKOUT / "scripts", tmp_path / "scripts")
    shutil.copy(CHECKOUT / ".python-version", tmp_path)

    def run(programs):
        for name, code in programs.items():
            (program := tools / name).parent.mkdir(parents=True, exist_ok=True)
            program.write_text(f"#!/bin/sh\n{code}\n")
            program.chmod(0o755)
        script = tmp_path / "scripts" / "make-venv"
        return subprocess.run(script, cwd=tmp_path, env={"PATH": str(tools)}, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    "programs",
    [
        pytest.param({"python3": WANTED_PYTHON}, id="python3"),
        pytest.param({"python3": NEWER_PYTHON, "python3.14": WANTED_PYTHON}, id="beside a newer one"),
        pytest.param({"python3.14": f'[ "$PYENV_VERSION" = 3.14 ] || exit 127\n{WANTED_PYTHON}'}, id="under pyenv"),
        pytest.param(
            {
                "python3": "exit 127",
                "uv": '[ ! -e .python-version ] && { [ "$1" = --version ] || fetched -m venv --clear "$5"; }',
                "fetched": WANTED_PYTHON,
            },
            id="from uv, behind a pyenv that lacks it",
        ),
    ],
)
def test_an_environment_from_another_python_is_made_anew_once(make_venv, tmp_path, programs):
    leftover = tmp_path / ".venv" / "bin" / "leftover"

    made = make_venv(programs | {"../.venv/bin/python": NEWER_PYTHON, "../.venv/bin/pip": "", leftover: ""})

    assert (made.returncode, made.stderr) == (0, "")
    assert not leftover.exists()
    assert subprocess.check_output([leftover.with_name("python"), "-V"], text=True).startswith("Python 3.14.")
    assert make_venv({leftover: ""}).returncode == 0
    assert leftover.exists()


def test_one_sentence_says_what_to_install_when_nothing_works(make_venv):
    failed = make_venv({"python3": NEWER_PYTHON, "uv": '[ "$1" = --version ]'})

    assert failed.returncode == 1
    [sentence] = failed.stderr.splitlines()
    assert sentence.startswith("Python 3.14 was not found")
