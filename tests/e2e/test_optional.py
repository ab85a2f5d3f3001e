"""Optional dependencies: used where they are wanted and serve the targets, and never dropped in silence."""

import pytest
from harness import write


@pytest.fixture
def lib(workspace):
    workspace.project("tuner", gpu=True, unsupported={"gfx1035": "it has no kernels for it"})
    workspace.project("lib", optional={"tuner": "it will be slow"}, env={"FLAVOUR": "${WITH_TUNER}"})
    workspace.settings(build="lib", targets="gfx1100")
    return workspace


def test_it_is_used_once_it_is_wanted(lib):
    assert lib.build() == ["lib"]
    assert lib.installed("lib") == "lib 1\nOFF"
    assert "lib is built without tuner: it will be slow." in lib.output
    assert lib.json("status")["notes"] == ["lib is built without tuner: it will be slow."]
    assert lib.build("tuner") == ["lib", "tuner"]
    assert lib.installed("lib") == "lib 1\nON"


def test_it_is_advised_only_for_the_targets_that_it_names_and_where_it_can_be_had(lib):
    lib.change("tuner", advised_for="gfx90a")
    advice = "For gfx90a:xnack-, tuner is worth having: `babs build tuner`."
    for targets, is_advised in (("gfx1100", False), ("gfx90a:xnack-", True), (["gfx90a:xnack-", "gfx1035"], False)):
        lib.settings(targets=targets)
        assert lib.json("status")["notes"][1:] == [advice] * is_advised


def test_one_under_depends_is_dropped_for_a_target_that_it_cannot_serve(lib):
    lib.change("lib", depends="tuner")
    assert lib.build() == ["lib", "tuner"]
    assert lib.build("--gfx", "gfx1035") == ["lib"]
    assert lib.installed("lib") == "lib 1\nOFF" and not (lib.sdk / "share/tuner").exists()
    lib.settings(targets=["gfx1035", "gfx1100"])
    output = lib.run("status")
    assert "slow. tuner cannot serve gfx1035. A workspace for gfx1100 alone can have it." in output


def test_a_preview_shows_what_naming_it_would_do_and_saves_nothing(lib):
    settings = (lib.root / "babs.yaml").read_text()
    assert lib.json("graph", "lib", "tuner")["lib"] == ["tuner"]
    assert lib.json("status", "lib", "tuner")["notes"] == []
    assert "without tuner" not in lib.run("build", "lib", "tuner", "--dry-run")
    assert "without tuner" in lib.run("build", "lib", "--dry-run")
    assert (lib.root / "babs.yaml").read_text() == settings


def test_a_profile_goes_without_a_member_that_serves_no_target_and_says_so(workspace):
    write(workspace.root / "recipes/release.yaml", 'release: "6.4"\nprofiles: {all: [picky, app]}\n')
    workspace.project("picky", gpu=True, unsupported={"gfx8*": "it is too old"})
    workspace.project("app")
    assert workspace.build("all", "--gfx", "gfx803") == ["app"]
    assert "picky is left out, since it cannot serve gfx803: it is too old." in workspace.output
    assert "it is too old" in workspace.run("build", "picky", status=1)


def test_an_exclusion_outlasts_naming_its_profile(lib):
    write(lib.root / "recipes/release.yaml", 'release: "6.4"\nprofiles: {all: [lib, tuner, app]}\n')
    lib.project("app")
    lib.settings(exclude=["tuner", "app"])
    assert lib.build("all") == ["lib"] and "keeps out tuner, app" in lib.output
    assert lib.build("app") == ["app"]
    assert lib.build() == []


@pytest.mark.parametrize(
    ("entry", "note"),
    [
        ("tunr", "no recipe is named 'tunr', so nothing is excluded. Did you mean 'tuner'?"),
        ("math", "`exclude` takes recipes, and math is a profile."),
        ("LIB", "lib is excluded, but is built for app."),
    ],
)
def test_an_exclusion_with_no_effect_is_pointed_out(lib, entry, note):
    lib.project("app", ["lib"])
    lib.settings(build="app", exclude=entry)
    assert note in lib.run("build", "--dry-run")


def test_a_failure_names_the_setting_that_goes_without(lib):
    lib.change("lib", depends="tuner", finish='test "$WITH_TUNER" = OFF')
    assert "add `exclude: [tuner]`" in lib.run("build", status=1)
    lib.settings(exclude="tuner")
    assert lib.build() == ["lib"]


def test_a_failure_names_only_an_exclusion_that_gets_past_it(workspace):
    workspace.project("base", then="false")
    workspace.project("mid", ["base"])
    workspace.project("app", ["base", "mid"], optional={"base": "no base", "mid": "no mid"})
    assert "exclude" not in workspace.run("build", "app", status=1)
    workspace.project("other", ["mid"], optional={"mid": "no mid"})
    assert "To build other without mid" in workspace.run("build", "other", status=1)


def test_a_stand_in_brings_all_of_them(lib):
    lib.change("lib", source={"git": "https://git.invalid/lib"}, stand_in={"install": "true"})
    assert lib.build() == ["tuner"]
    assert lib.json("status")["notes"] == []


def test_what_a_stand_in_needs_of_the_host_is_asked_for_before_any_build(lib):
    stand_in = {"install": "true", "host_packages": "no-such-package"}
    lib.change("lib", source={"git": "https://git.invalid/lib"}, stand_in=stand_in)
    assert lib.build(status=1) == [] and "the host lacks no-such-package" in lib.output


def test_a_stand_in_may_say_which_it_can_lack(lib):
    lib.change("lib", source={"git": "https://git.invalid/lib"}, stand_in={"install": "true", "can_lack": "tuner"})
    assert lib.build() == []
    assert lib.json("status")["notes"] == ["lib is built without tuner: it will be slow."]
