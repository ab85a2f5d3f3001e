"""What the user changes in a recipe is built, and a later release never undoes it without a word."""

import json

import pytest
import yaml
from harness import ROOT, patch_of, write

from rocmbuild.migrate import RENAMED_PATCHES
from rocmbuild.resolve.patch_files import Patches
from rocmbuild.workspace.paths import Workspace


def origins(workspace):
    return {row["name"]: row["origin"] for row in workspace.json("list")}


@pytest.mark.parametrize("change", ["edit", "patch"])
def test_in_a_clone_no_changed_recipe_is_taken_ready_made(workspace, change):
    workspace.as_clone()
    ready_made = [name for name, origin in origins(workspace).items() if origin in ("stand-in", "host")]
    assert {"rocm_cmake", "hip_headers", "sleef"} <= set(ready_made)
    for name in ready_made:
        if change == "edit":
            recipe = next(workspace.root.glob(f"recipes/*/{name}.yaml"))
            write(recipe, json.dumps(yaml.load(recipe.read_text(), yaml.BaseLoader) | {"prepare": "echo mine"}))
        else:
            write(workspace.root / f"patches/{name}/9999-mine.patch", patch_of("value", "1", "2"))
    assert [name for name, origin in origins(workspace).items() if origin and name in ready_made] == []
    assert "stand-in: refused, because you have" in workspace.run("fetch", "rocm_cmake", status=1)


def test_a_new_comment_or_description_changes_nothing(workspace):
    workspace.as_clone()
    before = origins(workspace)
    for name in ("llvm", "rocm_cmake"):
        recipe = next(workspace.root.glob(f"recipes/*/{name}.yaml"))
        write(recipe, recipe.read_text().replace("summary: ", "# A note.\nsummary: My ").replace("\n", "\r\n").encode())
    patch = next(workspace.root.glob("patches/llvm/*.patch"))
    write(patch, b"A note.\n" + patch.read_bytes())
    assert origins(workspace) == before


@pytest.mark.parametrize("old_name", RENAMED_PATCHES)
def test_an_empty_file_still_switches_off_a_patch_that_was_renamed(tmp_path, old_name):
    mine = write(tmp_path / "patches" / old_name, "")
    patches = Patches(Workspace(tmp_path), [path.stem for path in ROOT.glob("recipes/*/*.yaml")]).of(mine.parent.name)
    paths = [patch.path for patch in patches]
    assert mine in paths and RENAMED_PATCHES[old_name] not in [path.name for path in paths]


def test_an_empty_file_that_switches_nothing_off_is_pointed_out(workspace):
    mine = write(workspace.root / "patches/hip/0001-gone.patch", "")
    assert f"{mine} is empty, but no bundled patch has its name." in workspace.json("status")["notes"]


def test_a_bundled_profile_does_not_displace_the_users_recipe(workspace):
    workspace.project("apps")
    workspace.settings(build="apps")
    assert workspace.build() == ["apps"] and "`apps` means your recipe" in workspace.output
    assert "llama_cpp" in workspace.json("graph", "full")


def test_a_rebuild_that_fails_its_checks_replaces_nothing(workspace):
    state = write(workspace.folder / "state", "good")
    workspace.script("demo", f"cp '{state}' .", checks='grep good "$ROCM_PATH/state"')
    workspace.build("demo")
    write(state, "bad")
    assert "this check failed" in workspace.run("rebuild", "demo", status=1)
    other = workspace.second_workspace()
    other.env = workspace.env
    for each in (other, workspace):
        each.run("build")
        assert (each.sdk / "state").read_text() == "good"


def test_build_type_reaches_a_recipe_whose_source_is_its_files(workspace):
    write(workspace.root / "code/x.c", "")
    workspace.script("demo", 'echo "$CFLAGS" >flags', files={".": "../code"})
    workspace.build("demo", env={"BABS_BUILD_TYPE": "asan"})
    flags = (workspace.sdk / "flags").read_text()
    assert "-fsanitize=address" in flags and flags.endswith(f"={workspace.root}/code\n")
