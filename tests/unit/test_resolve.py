"""Resolving and keys, with no disk."""

import builtins
import dataclasses
import io
import os
from pathlib import Path

import pytest

from rocmbuild.build.key import differences, inputs_of
from rocmbuild.errors import UsageError
from rocmbuild.host import machine
from rocmbuild.host.tools import Compiler, Toolchain
from rocmbuild.model.node import Spec
from rocmbuild.model.recipe import Recipe
from rocmbuild.model.release import Release
from rocmbuild.model.settings import Settings
from rocmbuild.model.source import Packages
from rocmbuild.resolve.alternatives import stand_in_for
from rocmbuild.resolve.catalog import Catalog, Entry
from rocmbuild.resolve.resolver import resolve
from rocmbuild.resolve.selection import select

TOOLCHAIN = Toolchain(Compiler(Path("cc"), Path("c++"), "gcc", "12", "gcc 12"), python=None)


def catalog_of(release=None, **recipes):
    entries = {name: Entry(Recipe(**{"source": {"git": name}, "cmake": {}} | keys)) for name, keys in recipes.items()}
    return Catalog(Release(release="6.4", **release or {}), entries)


def graph_of(catalog, stand_ins=(), names=None, **settings):
    settings = Settings(**settings)
    alternatives = {name: stand_in_for(catalog.recipes[name], Packages()) for name in stand_ins}
    with pytest.MonkeyPatch.context() as disk:
        for module, name in ((builtins, "open"), (io, "open"), (os, "stat"), (os, "scandir"), (os, "listdir")):
            disk.setattr(module, name, None)
        return resolve(catalog, settings, select(catalog, settings, alternatives, names))


@pytest.fixture(autouse=True)
def any_host(monkeypatch):
    monkeypatch.setattr(machine, "distribution", lambda: "linux")


def test_the_graph_holds_what_is_wanted_with_dependencies_first():
    catalog = catalog_of(app={"depends": ["Lib"]}, lib={"depends": ["base"]}, base={}, other={})
    graph = graph_of(catalog, build=["app"])
    assert list(graph) == ["base", "lib", "app"]
    assert graph["app"].dependencies == ("base", "lib") and graph.direct_dependencies("app") == ["lib"]
    assert list(graph.without(["lib"])) == ["base"]


def test_a_node_is_frozen():
    graph = graph_of(catalog_of(app={}), build=["app"])
    with pytest.raises(dataclasses.FrozenInstanceError):
        graph["app"].pin = None


def test_a_cycle_is_named():
    with pytest.raises(UsageError, match="a -> b -> c -> a"):
        graph_of(catalog_of(a={"depends": ["b"]}, b={"depends": ["c"]}, c={"depends": ["a"]}), build=["a"])


def test_nested_profiles_are_each_opened_once():
    profiles = {f"p{level}": [f"p{level + 1}"] * 20 for level in range(50)} | {"p50": ["app", "p0"]}
    assert list(graph_of(catalog_of({"profiles": profiles}, app={}), build=["p0"])) == ["app"]


def test_a_companion_comes_with_its_recipe_unless_it_is_excluded():
    catalog = catalog_of({"companions": {"hip": ["info"]}}, hip={}, info={}, app={"depends": ["hip"]})
    assert "info" in graph_of(catalog, build=["app"])
    assert "info" not in graph_of(catalog, build=["app"], exclude=["info"])


def test_a_recipe_goes_without_the_targets_that_a_dependency_cannot_serve():
    catalog = catalog_of(lib={"gpu": True, "unsupported": {"gfx10*": "old"}}, app={"gpu": True, "depends": ["lib"]})
    app = graph_of(catalog, build=["app"], targets=["gfx1031", "gfx1100"])["app"]
    assert app.spec.targets == ["gfx1100"] and app.skipped_targets == {"gfx1031": "lib cannot serve it: old"}


def test_a_stand_in_is_an_ordinary_recipe_that_keeps_its_optional_dependencies():
    catalog = catalog_of(tuner={}, lib={"optional": {"tuner": "slow"}, "stand_in": {"install": "true"}})
    assert list(graph_of(catalog, build=["lib"])) == ["lib"]
    graph = graph_of(catalog, stand_ins=["lib"], build=["lib"])
    assert list(graph) == ["tuner", "lib"] and graph["lib"].spec.scripts == {"install": "true"}


def test_a_name_resolves_alike_before_and_after_the_settings_want_it():
    catalog = catalog_of(base={}, tuner={}, lib={"optional": {"tuner": "slow"}}, app={"depends": ["lib", "tuner"]})
    before, after = (graph_of(catalog, names=["app"], build=build) for build in (["base"], ["base", "app"]))
    assert before["lib"] == after["lib"] and before["lib"].dependencies == ("tuner",)


def test_only_a_recipe_that_says_what_it_runs_stops_at_interfaces():
    uses = {"depends": ["tool", "lib"]}
    catalog = catalog_of(base={}, lib={}, tool={"depends": ["base"]}, says=uses | {"runs": ["tool"]}, silent=uses)
    graph = graph_of(catalog, build=["says", "silent"])
    assert (graph["says"].linked, graph["silent"].linked) == ({"lib"}, set())


def test_a_switch_is_an_input_even_where_the_dependency_is_also_indirect():
    app = {"depends": ["lib", "tuner"], "optional": {"tuner": "slow"}}
    catalog = catalog_of(tuner={}, lib={"depends": ["tuner"]}, app=app)
    on, off = (graph_of(catalog, build=["app"], exclude=excluded)["app"] for excluded in ([], ["tuner"]))
    assert on.dependencies == off.dependencies
    changes = differences(inputs_of(on, TOOLCHAIN, {}), inputs_of(off, TOOLCHAIN, {}))
    assert changes == ["switch WITH_TUNER changed: ON -> OFF"]


@pytest.mark.parametrize("field", [field.name for field in dataclasses.fields(Spec)])
def test_every_field_of_a_spec_is_an_input(field):
    node = graph_of(catalog_of(app={}), build=["app"])["app"]
    value = getattr(node.spec, field)
    other = {bool: not value, str: "other", list: ["other"], dict: {"other": "1"}}[type(value)]
    changed = dataclasses.replace(node, spec=dataclasses.replace(node.spec, **{field: other}))
    assert inputs_of(changed, TOOLCHAIN, {}) != inputs_of(node, TOOLCHAIN, {})


def test_a_new_field_is_an_input_with_no_change_to_the_key():
    node = graph_of(catalog_of(app={}), build=["app"])["app"]
    wider = dataclasses.make_dataclass("Wider", [("build_type", str)], bases=(Spec,), frozen=True)
    specs = (wider(**vars(node.spec), build_type=value) for value in ("release", "debug"))
    old, new = (inputs_of(dataclasses.replace(node, spec=spec), TOOLCHAIN, {}) for spec in specs)
    assert differences(old, new) == ["build type changed: release -> debug"]
