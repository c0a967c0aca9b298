"""Camunda 8's server is not run here, so its models are held against its makers' linter."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.engines.models import wrapper

pytestmark = pytest.mark.xdist_group("linter")

EXAMPLES = Path(__file__).parents[2] / "examples" / "camunda8"
EXTENSIONS = {"zeebe": "zeebe-bpmn-moddle/resources/zeebe.json", "modeler": "modeler-moddle/resources/modeler.json"}


@pytest.fixture(scope="module")
def lint(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("Camunda's linter needs Node.js, but `npm` is not installed")
    folder = shutil.copytree(Path(__file__).with_name("linter"), tmp_path_factory.mktemp("npm") / "linter")
    subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=folder, check=True)

    def findings(release, *models, off=()):
        rules = dict.fromkeys(off, "off")
        config = {"extends": [f"plugin:camunda-compat/camunda-cloud-{release}"], "moddleExtensions": EXTENSIONS}
        (folder / ".bpmnlintrc").write_text(json.dumps(config | {"rules": rules}))
        files = {folder / f"{number}.bpmn": model for number, model in enumerate(models)}
        for file, model in files.items():
            file.write_bytes(model)
        done = subprocess.run(
            [folder / "node_modules/.bin/bpmnlint", *files], cwd=folder, capture_output=True, text=True
        )
        return (done.stdout + done.stderr).strip()

    return findings


# Release 8.10 prefers a new way to write secrets, which the earlier ones do not read.
@pytest.mark.parametrize(("release", "off"), [("8-8", []), ("8-9", []), ("8-10", ["camunda-compat/secrets"])])
def test_the_wrapper_passes(lint, release, off):
    assert lint(release, wrapper("camunda8"), off=off) == ""


def test_the_example_variants_pass_though_their_tasks_have_no_forms(lint):
    models = [path.read_bytes() for path in EXAMPLES.glob("*.bpmn")]

    assert lint("8-9", *models, off=["camunda-compat/user-task-definition"]) == ""


def test_the_linter_reads_the_wrappers_expressions(lint):
    assert "FEEL" in lint("8-8", wrapper("camunda8").replace(b"=now()", b"=now("))
