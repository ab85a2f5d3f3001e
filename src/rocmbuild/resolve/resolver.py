"""Turns a catalog and settings into a graph. It reads no file and asks the host nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import networkx as nx

from rocmbuild.errors import UsageError
from rocmbuild.host.process import TOLERANT_ASAN
from rocmbuild.model.graph import Graph, reachable
from rocmbuild.model.node import COMPILER, CONDA_FORGE, RECIPE, Node
from rocmbuild.model.recipe import Recipe, normalize_name
from rocmbuild.model.settings import Settings
from rocmbuild.resolve.alternatives import Alternative
from rocmbuild.resolve.build_types import PRELOAD_ASAN, with_build_type
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.resolve.render import render_checks, render_spec, render_test


def resolve(
    catalog: Catalog,
    settings: Settings,
    alternatives: Mapping[str, Alternative],
    names: Iterable[str] | None = None,
    recipes: Iterable[str] = (),
) -> Graph:
    """The graph of `names`, which are profiles or recipes as people type them, and of exactly these `recipes`.

    Without `names` it is what the settings want. With them it is as `babs build` would make it, once it wants them too.
    """
    resolver = _Resolver(catalog, settings, alternatives)
    named, least = resolver.roots(list(names or ())), resolver.dag_with(set())
    dag = resolver.dag_with(resolver.wanted(least) | resolver.closure(least, named))
    wanted = resolver.wanted(dag)
    chosen = wanted if names is None else resolver.closure(dag, named)
    chosen = chosen | reachable(dag, recipes)

    position = {name: index for index, name in enumerate(catalog.order)}
    nodes: dict[str, Node] = {}
    for name in sorted(chosen, key=position.__getitem__):
        below = {each for direct in dag[name] for each in (direct, *nodes[direct].dependencies)}
        nodes[name] = resolver.node(name, dag, [nodes[each] for each in sorted(below, key=position.__getitem__)])
    wheels = [resolver.recipe(name).python for name in sorted(wanted | chosen)]
    return Graph(
        nodes.values(), dag.subgraph(chosen), ",".join(wheel.versions for wheel in wheels if wheel and wheel.versions)
    )


class _Resolver:
    def __init__(self, catalog: Catalog, settings: Settings, alternatives: Mapping[str, Alternative]) -> None:
        self._catalog = catalog
        self._settings = settings
        self._alternatives = alternatives
        self._excluded = {catalog.name(name) for name in settings.exclude if catalog.has(name)}
        self._optional = [(name, other, edge) for name, other, edge in catalog.dag.edges.data() if "optional" in edge]
        compiled = catalog.recipes.keys() - alternatives.keys()
        self._sanitized = {name for name in compiled if catalog.build_type(name, settings.build_type) == "asan"}
        self._unfit = self._excluded | {
            other for _, other, _ in self._optional if any(map(self.recipe(other).cannot_serve, settings.targets))
        }

    def dag_with(self, wanted: set[str]) -> "nx.DiGraph[str]":
        """Keeps the optional dependencies that serve every target, and are on by default or `wanted`."""
        dag = self._catalog.dag.copy()
        for name, other, edge in self._optional:
            is_forced = name in self._alternatives and normalize_name(other) in self._alternatives[name].needs
            if not is_forced and (other in self._unfit or not (edge.get("by_default") or other in wanted)):
                dag.remove_edge(name, other)
        return dag

    def wanted(self, dag: "nx.DiGraph[str]") -> set[str]:
        try:
            roots = self.roots(self._settings.build, self._settings.where("build"))
        except UsageError as error:
            error.advice += "\nIf its recipe is gone, take it out of that list; `babs build` then removes its files."
            raise
        return self.closure(dag, set(roots) - self._excluded)

    def roots(self, names: list[str], where: str = "") -> list[str]:
        """A profile goes without its excluded members, and the recipes that are of no use for these targets."""
        catalog, targets = self._catalog, self._settings.targets
        members = catalog.expand(names, where)
        dropped = self._unfit | {name for name in members if self.recipe(name).serves_none_of(targets)}
        dropped -= {catalog.name(name) for name in names if catalog.has(name)}
        return [name for name in members if name not in dropped]

    def closure(self, dag: "nx.DiGraph[str]", roots: Iterable[str]) -> set[str]:
        """`roots` with their dependencies, and with each companion whose own dependencies are among those."""
        found, catalog = reachable(dag, roots), self._catalog
        companions = {
            catalog.name(companion, catalog.release_document.where("companions", name))
            for name, listed in catalog.release.companions.items()
            if name in found
            for companion in listed
        }
        return found | {name for name in companions - self._excluded if found.issuperset(dag[name])}

    def node(self, name: str, dag: "nx.DiGraph[str]", dependencies: list[Node]) -> Node:
        catalog, settings = self._catalog, self._settings
        entry, alternative = catalog.entries[name], self._alternatives.get(name)
        recipe = self.recipe(name)
        names = tuple(each.name for each in dependencies)
        skipped_targets = self._skipped_targets(name, names) if recipe.gpu else {}
        skipped_optional = {
            other: cost
            for typed, cost in entry.recipe.optional.items()
            if (other := catalog.name(typed)) not in dag[name]
            or (other in self._alternatives and self._alternatives[other].is_empty)
        }
        spec = render_spec(
            recipe,
            release=catalog.release.rocm_version,
            targets=[target for target in settings.targets if recipe.gpu and target not in skipped_targets],
            optional={typed: catalog.name(typed) not in skipped_optional for typed in recipe.optional},
            has_sdk_compiler=COMPILER in names,
        )
        if not alternative:
            spec = with_build_type(spec, catalog.build_type(name, settings.build_type), entry.checkout)
        if has_asan := not self._sanitized.isdisjoint((name, *names)):
            spec = replace(spec, variables=TOLERANT_ASAN | spec.variables)
        origin = None if recipe.source else CONDA_FORGE if recipe.conda_forge else RECIPE
        return Node(
            name=name,
            recipe=recipe,
            origin=alternative.origin if alternative else origin,
            spec=spec,
            checks=render_checks(recipe),
            tests={
                title: render_test(test, spec, entry.file.parent, PRELOAD_ASAN * has_asan)
                for title, test in entry.recipe.tests.items()
                if not (alternative and (test.cmake or test.env))
            },
            files={place: entry.file.parent / path for place, path in recipe.files.items()},
            dependencies=names,
            linked=self._linked(recipe, dag, names),
            skipped_targets=skipped_targets,
            skipped_optional=skipped_optional,
        )

    def recipe(self, name: str) -> Recipe:
        return self._alternatives[name].recipe if name in self._alternatives else self._catalog.recipes[name]

    def _skipped_targets(self, name: str, dependencies: tuple[str, ...]) -> dict[str, str]:
        return {
            target: why if each == name else f"{each} cannot serve it: {why}"
            for each in (*dependencies, name)
            for target in self._settings.targets
            if (why := self.recipe(each).cannot_serve(target))
        }

    def _linked(self, recipe: Recipe, dag: "nx.DiGraph[str]", dependencies: tuple[str, ...]) -> frozenset[str]:
        """Only a recipe that lists what it runs is known to do no more than link the rest."""
        if not (self._settings.stop_at_interface and "runs" in recipe.model_fields_set):
            return frozenset()
        return frozenset(dependencies) - reachable(dag, map(self._catalog.name, recipe.runs))
