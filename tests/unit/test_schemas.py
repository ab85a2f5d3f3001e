"""The JSON schemas are current, and agree with babs on what people type."""

import json
import re
import runpy

import pytest
import yaml
from harness import ROOT, write
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from rocmbuild.errors import UsageError
from rocmbuild.model.recipe import Recipe
from rocmbuild.model.settings import Settings
from rocmbuild.yamlfile import read_document

GENERATOR = runpy.run_path(ROOT / "tools/schemas.py")
MODELS = {"recipe": Recipe, "settings": Settings}
PARSERS = [yaml.safe_load, YAML(typ="safe", pure=True).load]  # editors read YAML 1.1 or 1.2, which differ on `ON`
MINIMAL = "source: none\nscript: {}\n"


def errors(kind, text):
    validator = Draft7Validator(json.loads((ROOT / f"schemas/{kind}.json").read_text()))
    return [[error.message for error in validator.iter_errors(parse(text))] for parse in PARSERS]


def test_the_schemas_are_current():
    for path, text in GENERATOR["files"]().items():
        is_current = path.read_text() == text
        assert is_current, "Run `.venv/bin/python tools/schemas.py`."
        Draft7Validator.check_schema(json.loads(text))


@pytest.mark.parametrize("model", GENERATOR["TABLES"])
def test_the_manuals_table_lists_exactly_the_keys(model):
    assert GENERATOR["descriptions"](model).keys() == model.model_fields.keys()


def test_every_bundled_recipe_is_valid():
    recipes = [path for path in ROOT.glob("recipes/**/*.yaml") if path.name != "release.yaml"]
    assert recipes
    for path in recipes:
        assert errors("recipe", path.read_text()) == [[], []], path


def test_the_manuals_examples_are_valid():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    examples = [text for page in pages for text in re.findall(r"(?ms)^```yaml\n(.*?)^```", page.read_text())]
    assert examples
    for text in examples:
        keys = yaml.safe_load(text).keys()
        if keys <= Settings.model_fields.keys():
            assert errors("settings", text) == [[], []], text
        elif not keys & {"distributed", "runs-on"}:  # those are Dask's and GitHub's
            assert errors("recipe", text if "source" in keys else f"source: none\n{text}") == [[], []], text


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("recipe", "source: {git: ../x, ref: 6.10}\ncmake: {A: ON, B: 3, C: [x, 1], D: }\n"),
        ("recipe", "source: {git: ../x}\ncmake:\ndepends: hip\ngpu: yes\nsummary:\n"),
        ("recipe", "source: none\nscript: {install: [mkdir x, true]}\nchecks: test -e x\n"),
        ("recipe", MINIMAL + "checks: [true, {c: 'int main;', link: m}]\ncost: {cpu_minutes: 1, disk_mb: '2'}\n"),
        ("settings", "targets: 1100\njobs: '4'\nrelease: 6.4\nstop_at_interface: OFF\nexclude:\n"),
        ("settings", "overrides: {hip: {source: {debian: {version: 6.4}}}, rocRAND: }\n"),
        ("settings", "# nothing yet\n"),
    ],
)
def test_what_people_type_is_valid(tmp_path, kind, text):
    read_document(write(tmp_path / "x.yaml", text)).as_model(MODELS[kind])
    assert errors(kind, text) == [[], []]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("recipe", MINIMAL + "depend: [hip]\n"),
        ("recipe", MINIMAL + "gpu: maybe\n"),
        ("recipe", MINIMAL + "checks: [{cxx: 'int main;'}]\n"),
        ("recipe", MINIMAL + "evidence: {git: tested}\n"),
        ("recipe", MINIMAL + "summary: [a, b]\n"),
        ("recipe", "source: {git: ../x, tag: v1}\ncmake:\n"),
        ("recipe", "source: {pypi: {package: x}}\ncmake:\n"),
        ("recipe", "source: ../x\ncmake:\n"),
        ("recipe", "cmake:\n"),
        ("settings", "target: gfx1100\n"),
        ("settings", "jobs: many\n"),
    ],
)
def test_a_mistake_is_not(tmp_path, kind, text):
    with pytest.raises(UsageError):
        read_document(write(tmp_path / "x.yaml", text)).as_model(MODELS[kind])
    assert all(errors(kind, text))


def test_a_mistyped_key_in_an_override_is_not_valid():
    assert all(errors("settings", "overrides: {hip: {cmak: {A: ON}}}\n"))
