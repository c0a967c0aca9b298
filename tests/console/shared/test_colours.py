"""Both themes can only hold if every colour is named in one place."""

import re
from pathlib import Path

import app.console

CONSOLE = Path(app.console.__file__).parent
COLOURS = CONSOLE / "static/colours.css"
LITERAL = re.compile(
    r"(?<=[\s:\"])#[0-9a-fA-F]{3,8}(?=[\s;,)\"])|\b(?:rgba?|hsla?|oklch)\(|[:=] ?\"?(?:white|black)[;\"]"
)


def test_no_other_sheet_or_template_spells_out_a_colour():
    files = {*CONSOLE.glob("static/*.css"), *CONSOLE.glob("templates/**/*.html")}

    assert {file for file in files if LITERAL.search(file.read_text())} == {COLOURS}


def test_the_dark_theme_has_every_colour():
    light, dark = (re.findall(r"--[\w-]+(?=:)", part) for part in COLOURS.read_text().split("@media"))

    assert light
    assert dark == light
