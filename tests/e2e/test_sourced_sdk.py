"""Outside a workspace, the commands that use an SDK take the sourced one."""

import pytest
from harness import Workspace


@pytest.fixture
def project(workspace):
    """An empty folder, in a shell that has sourced the SDK of `workspace`."""
    workspace.script("tool", "mkdir bin; printf '#!/bin/sh\\nprintenv ROCM_PATH' >bin/hipcc; chmod +x bin/hipcc")
    workspace.build("tool", "--gfx", "gfx1031")
    project = Workspace(workspace.folder, "project")
    project.env |= workspace.json("env")
    return project


def test_commands_use_it_and_write_nothing(workspace, project):
    assert project.run("run", "hipcc") == f"{workspace.sdk}\n"
    assert "Did you mean './babs.yaml'?" in workspace.run("run", "babs.yaml", status=2)
    assert project.json("verify")["ok"]
    assert "gfx1031" in project.json("kernels", "/bin/true")["needed"]
    doctor = project.run("doctor", status=None)
    assert "other-rocm-first" not in doctor and f"must run in {workspace.root}." in doctor
    error = project.run("venv", "env", status=1)
    assert f"{workspace.sdk} has no Python packages" in error and f"must run in {workspace.root}." in error
    for command in ("why tool", "status", "save-patches tool", "build tool --dry-run"):
        assert f"babs -C {workspace.root} {command}" in project.run(*command.split(), status=2)
    project.run("-C", ".", "status")
    assert not list(project.root.iterdir())
    project.script("second", "touch second")
    assert "is ready" in project.run("build", "second", "--gfx", "gfx1100")


def test_a_workspace_or_a_named_sdk_wins_and_nothing_changes_the_sourced_one(workspace, project):
    for arguments in (["verify", "--prefix", "sdk"], ["-C", ".", "verify"]):
        assert f"no SDK in {project.sdk}" in project.run(*arguments, status=1)
    assert "is not a workspace" in project.run("uninstall", "--all", status=2)
    project.settings(targets=["gfx1100"])
    assert f"no SDK in {project.sdk}" in project.run("run", "hipcc", status=1)
    (workspace.sdk / "lib").mkdir()
    (workspace.sdk / "lib/libamdhip64.so").touch()
    findings = project.json("doctor", status=None)["findings"]
    (seen,) = [finding["seen"] for finding in findings if finding["code"] == "other-rocm-first"]
    assert seen == f"Another ROCm, in {workspace.sdk}, is ahead of the SDK on PATH and LD_LIBRARY_PATH."
