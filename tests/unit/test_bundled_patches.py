"""The rules for the patches and recipes that ship with babs."""

import re
import runpy

import pytest
import yaml
from harness import RELEASES, ROOT, git

from rocmbuild.migrate import RENAMED_PATCHES

PATCHES = sorted(ROOT.glob("patches/*/*.patch"))
DESCRIPTION = re.compile(r"(.+\n)*Subject: (.+\n)+\n(?s:\S.+)\n\nUpstream: (.+\n)+\n*")
# Settings in the recipe took their place, and work beside a user's copy of them.
RETIRED = re.compile("-in-groups|-into-three-files|-find-cpuinfo-and-sleef-")


@pytest.mark.parametrize("patch", PATCHES, ids=lambda path: f"{path.parent.name}/{path.name[:4]}")
def test_a_patch_says_why_it_exists_and_whether_upstream_has_it(patch):
    description = re.split(r"^---$|^diff --git ", patch.read_text(), maxsplit=1, flags=re.MULTILINE)[0]
    assert DESCRIPTION.fullmatch(description), "It needs three paragraphs: `Subject: ...`, the reason, `Upstream: ...`."


def test_the_checksums_are_current():
    """A part that differs from its checksum counts as the user's change."""
    tool = runpy.run_path(ROOT / "tools/checksums.py")
    assert tool["text"]() == tool["CHECKSUMS"].read_text(), "Run `.venv/bin/python tools/checksums.py`."


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_patch_keeps_its_name(release):
    """A user's file of that name replaces it, and would stop doing so."""
    for path in git(ROOT, "ls-tree", "-r", "--name-only", release, "patches/").split():
        folder, _, name = path.rpartition("/")
        if RETIRED.search(name):
            continue
        name = RENAMED_PATCHES.get(path.removeprefix("patches/"), name)
        assert folder == "patches" or (ROOT / folder / name).exists(), "List it in migrate.RENAMED_PATCHES."


def test_every_source_is_pinned_by_its_content():
    """TensorFlow follows a branch, and no hash is known for half."""
    sources = {path.stem: yaml.safe_load(path.read_text())["source"] for path in ROOT.glob("recipes/*/*.yaml")}
    fetched = {name: source for name, source in sources.items() if source != "none"}
    assert all("tree" in source for source in fetched.values() if source.keys() & {"debian", "pypi"})
    assert all("url" in source or "url" in source["debian"] for source in fetched.values() if "debian" in source)
    is_pinned = {name: s.keys() & {"tree", "sha256", "commit"} or len(s["ref"]) == 40 for name, s in fetched.items()}
    assert sorted(name for name in fetched if not is_pinned[name]) == ["half", "tensorflow"]


def test_no_recipe_edits_a_file_with_sed():
    in_place = re.compile(r"\bsed\b.* (-\w*i|--in-place)")
    editing = [path.name for path in ROOT.glob("recipes/**/*.yaml") if in_place.search(path.read_text())]
    assert not editing, "Write a patch: sed succeeds when it matches nothing."
