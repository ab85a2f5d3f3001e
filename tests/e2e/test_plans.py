"""Exit statuses and plans tell the truth, and show no secret."""

import re
import shutil

import pytest
from harness import files_in, write


def actions(workspace):
    return {step["name"]: step["action"] for step in workspace.json("build", "--dry-run")}


@pytest.fixture
def costly(workspace):
    workspace.project("base", cost={"cpu_minutes": 9})
    workspace.project("app", ["base"], cost={"cpu_minutes": 9})
    workspace.settings(build="app", cache=str(workspace.folder / "shared"))
    return workspace


@pytest.mark.parametrize("holder", ["store", "shared cache"])
def test_a_new_workspace_is_not_told_to_build_what_is_stored(costly, holder):
    other = costly.second_workspace()
    assert "about" in other.run("build", "--dry-run")
    costly.build(*["--push"] * (holder != "store"))
    if holder == "store":
        other.env["XDG_CACHE_HOME"] = costly.env["XDG_CACHE_HOME"]
    plan = other.run("build", "--dry-run")
    assert len(re.findall(f"to install .* it is in the {holder}", plan)) == 2 and "about" not in plan
    assert other.build() == []
    write(other.source("base"), "edited\n")
    assert actions(other) == {"base": "build", "app": "maybe"}


def test_a_rebuild_replaces_a_stale_artifact_everywhere(workspace):
    hidden = write(workspace.folder / "hidden", "stale")
    workspace.script("base", f"cp {hidden} value")
    workspace.settings(build="base", cache=str(workspace.folder / "shared"))
    workspace.build("--push")
    colleague, newcomer, neighbour = (workspace.second_workspace() for _ in range(3))
    neighbour.env["XDG_CACHE_HOME"] = workspace.env["XDG_CACHE_HOME"]
    colleague.build()
    hidden.write_text("fresh")
    workspace.run("rebuild", "base")
    workspace.build("--push")
    hidden.unlink()
    assert actions(colleague) == {"base": "install"}
    neighbour.settings(cache=None)
    for other in (colleague, newcomer, neighbour):
        other.build()
        assert (other.sdk / "value").read_text() == "fresh"


def test_the_values_of_variables_and_options_are_neither_shown_nor_stored(workspace):
    workspace.project("base", env={"ANYTHING": "old-secret"})
    workspace.build("base")
    workspace.change("base", env={"ANYTHING": "new-secret"})
    output = "".join(workspace.run(*command.split()) for command in ("status", "why base", "build --dry-run", "build"))
    assert "variable ANYTHING changed" in output and "secret" not in output
    for folder in (workspace.root / ".babs", workspace.cache, workspace.sdk):
        assert "-secret" not in str(files_in(folder))


@pytest.mark.parametrize("command", ["status", "clean", "uninstall hip", "verify", "rollback"])
def test_a_mistyped_workspace_is_an_error_and_is_not_made(workspace, command):
    assert "no such folder" in workspace.run("-C", "typo", *command.split(), status=2)
    assert not (workspace.root / "typo").exists()


def test_a_builds_prefix_is_remembered_unless_search_paths_cannot_hold_it(workspace):
    workspace.project("base")
    assert "holds ':'" in workspace.run("build", "base", "--prefix", "a:b", status=2)
    workspace.build("base", "--prefix", "elsewhere")
    write(workspace.source("base"), "edited\n")
    workspace.build()
    assert (workspace.root / "elsewhere/share/base").read_text() == "edited\n" and not workspace.sdk.exists()


def test_babs_yml_serves_as_babs_yaml(workspace):
    workspace.project("base", gpu=True)
    write(workspace.root / "babs.yml", "build: base\n")
    assert workspace.build("--gfx", "gfx906") == ["base"]
    assert "gfx906" in (workspace.root / "babs.yml").read_text()
    write(workspace.root / "babs.yaml", "")
    assert "both babs.yaml and babs.yml" in workspace.run("status", status=2)


def test_a_source_that_only_its_stand_in_has_proved_is_called_untried(workspace):
    dry_run = ["build", "rocm_cmake", "--dry-run"]
    assert "may fail: rocm_cmake" in workspace.run(*dry_run, env={"BABS_ORIGINS": "git"})
    assert "may fail" not in workspace.run(*dry_run)


def test_deps_notices_a_host_compiler_that_is_absent(workspace):
    workspace.project("base")
    workspace.settings(build="base", host_compiler="gcc-99")
    assert "'gcc-99' was not found" in workspace.run("deps", status=2)


def test_a_recipes_files_are_inputs(workspace):
    write(workspace.root / "recipes/app/deep/value", "1")
    write(workspace.root / "note.txt", "note")
    workspace.script("app", 'cp -r "$SOURCE_DIR"/. .', files={".": "app", "docs/note": "../note.txt"})
    workspace.build("app")
    write(workspace.root / "recipes/app/deep/value", "2")
    assert "file deep/value changed" in workspace.run("why", "app")
    workspace.build()
    assert [(workspace.sdk / path).read_text() for path in ("deep/value", "docs/note")] == ["2", "note"]
    shutil.rmtree(workspace.root / "recipes/app")
    assert "named under `files`, does not exist" in workspace.run("build", status=2)
