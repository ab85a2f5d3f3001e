"""The rules for the patches and recipes that ship with babs."""

import re

import pytest
from harness import ROOT

from rocmbuild.resolve.patch_files import SHIPPED, fingerprint

PATCHES = sorted(ROOT.glob("patches/*/*.patch"))
DESCRIPTION = re.compile(r"(.+\n)*Subject: (.+\n)+\n(?s:\S.+)\n\nUpstream: (.+\n)+\n*")


@pytest.mark.parametrize("patch", PATCHES, ids=lambda path: f"{path.parent.name}/{path.name[:4]}")
def test_a_patch_says_why_it_exists_and_whether_upstream_has_it(patch):
    description = re.split(r"^---$|^diff --git ", patch.read_text(), maxsplit=1, flags=re.MULTILINE)[0]
    assert DESCRIPTION.fullmatch(description), "It needs three paragraphs: `Subject: ...`, the reason, `Upstream: ...`."


def test_every_patch_is_listed_as_shipped():
    """One that is not counts as the user's, and its recipe loses its stand-in."""
    listed = SHIPPED.read_text().splitlines()
    assert listed == list(map(fingerprint, PATCHES)), "Run `.venv/bin/python -m rocmbuild.resolve.patch_files`."


def test_no_recipe_edits_a_file_with_sed():
    in_place = re.compile(r"\bsed\b.* (-\w*i|--in-place)")
    editing = [path.name for path in ROOT.glob("recipes/**/*.yaml") if in_place.search(path.read_text())]
    assert not editing, "Write a patch: sed succeeds when it matches nothing."
