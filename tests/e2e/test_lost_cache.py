"""After the cache is wiped, the store takes back what the SDK and the workspace still have."""

import shutil

import pytest
from harness import files_in, write


def actions(workspace):
    return {step["name"]: step["action"] for step in workspace.json("build", "--dry-run")}


def test_nothing_is_rebuilt_and_the_store_is_whole_again(diamond):
    before = files_in(diamond.sdk)
    shutil.rmtree(diamond.cache)
    assert set(actions(diamond).values()) == {"install"}
    assert not (diamond.cache / "artifacts").exists()
    assert diamond.build() == [] and "copied back from the SDK" in diamond.output
    shutil.rmtree(diamond.sdk)
    assert diamond.build() == [] and files_in(diamond.sdk) == before


def test_an_edit_costs_only_its_own_build_and_can_be_rolled_back(diamond):
    before = files_in(diamond.sdk)
    write(diamond.source("app"), "mine\n")
    shutil.rmtree(diamond.cache)
    assert diamond.build() == ["app"] and diamond.installed("app").startswith("mine")
    diamond.run("rollback")
    assert files_in(diamond.sdk) == before


@pytest.mark.parametrize("harm", [lambda file: file.write_text("base X\n"), lambda file: file.unlink()])
def test_a_recipe_whose_installed_file_differs_is_built_again(diamond, harm):
    before = files_in(diamond.sdk / "share")
    harm(diamond.sdk / "share/base")
    shutil.rmtree(diamond.cache)
    assert diamond.build("--force") == ["base"]
    assert files_in(diamond.sdk / "share") == before and "base X" not in str(files_in(diamond.cache))


def test_build_only_recipes_and_stand_ins_are_not_rebuilt_either(workspace):
    workspace.project("tool", build_only=True)
    install = f'echo ready >>{workspace.build_log}; touch "$INSTALL_DIR/ready"'
    workspace.recipe("ready", source={"git": "https://git.invalid/ready"}, script={}, stand_in={"install": install})
    workspace.project("app", ["tool"])
    assert workspace.build("app", "ready") == ["app", "ready", "tool"]
    write(workspace.source("tool"), "tool 2\n")
    workspace.build()
    (spare,) = workspace.root.glob(".babs/build-only/artifacts/*/files/share/tool")
    shutil.rmtree(workspace.cache)
    assert set(actions(workspace).values()) == {"install"}
    assert workspace.build() == [] and not (workspace.sdk / "share/tool").exists()
    spare.write_text("damaged")
    shutil.rmtree(workspace.cache)
    assert workspace.build() == ["tool"] and spare.read_text() == "tool 2\n"


def test_what_is_gone_or_edited_is_named_before_any_work(workspace):
    workspace.project("base")
    workspace.build("base")
    write(workspace.source("base"), "base 2\n")
    assert "1 file changed" in workspace.run("build")
    shutil.rmtree(workspace.cache)
    assert "earlier version of the SDK is gone" in workspace.run("rollback", status=1)
    write(workspace.sdk / "share/base", "mine\n")
    plan = workspace.run("build", "--dry-run")
    assert "share/base is changed in the SDK" in plan and "The build will stop" in plan
    assert workspace.build(status=1) == [] and "would overwrite" in workspace.output
