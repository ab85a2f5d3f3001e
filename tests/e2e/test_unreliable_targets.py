"""Nobody builds for a target with a known fault of the chip without being told."""

from test_commands import on_a_terminal, status_of

from rocmbuild.gpu.targets import target_warnings


def test_only_gfx1013_has_a_warning():
    (warning,) = target_warnings(["gfx1010", "gfx1013:xnack-", "gfx1013:xnack+", "gfx1100"])
    assert warning.startswith("gfx1013 (BC-250) is unreliable.")


def test_the_menu_marks_it_and_says_why(workspace):
    workspace.settings(targets=["gfx1100"])
    menu = on_a_terminal(workspace, "configure")
    menu.expect_exact("BC-250 (unreliable)")
    menu.send("bc-250")
    menu.expect("wrong results")
    menu.send("\r")
    assert status_of(menu) == 0


def test_saving_the_target_gives_the_warning(workspace):
    for command in ("init", "configure"):
        assert "gfx1013 (BC-250) is unreliable" in workspace.run(command, "--gfx", "gfx1013")
