"""The manual's links and the source paths that it names must lead somewhere, and its constants must be the code's."""

import pkgutil
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from app import learning

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
SOURCE_PATH = re.compile(r"`((?:app|benchmarks|docs|examples|migrations|models|scripts|tests|\.ci|\.\.)/[\w./-]*)`")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_lead_to_a_file_and_a_heading(page):
    def is_broken(path, anchor):
        target = page.parent / path if path else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    assert [link for link in LINK.findall(prose(page)) if is_broken(*link)] == []


@each_page
def test_named_source_paths_are_in_the_project(page):
    paths = SOURCE_PATH.findall(prose(page))
    assert [path for path in paths if path.startswith("..") or not (ROOT / path).exists()] == []


def test_the_table_of_constants_gives_the_learners_own_values():
    names = [each.name for each in pkgutil.walk_packages(learning.__path__, "app.learning.")]
    constants = {name: value for module in names for name, value in vars(import_module(module)).items()}
    table = re.findall(r"(?m)^\| `([A-Z_]+)` \| ([\d., ]+) \|", (ROOT / "docs/method.md").read_text())

    assert len(table) > 20
    for name, values in table:
        assert np.ravel(constants[name]).tolist() == [float(value) for value in values.split(",")], name


def test_the_readme_or_a_page_links_to_every_page():
    linked = {(page.parent / path).resolve() for page in PAGES for path, _ in LINK.findall(prose(page)) if path}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} - linked == set()
