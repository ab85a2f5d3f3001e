"""Warnings about features that a build leaves out, and about `exclude` entries that have no effect."""

from collections.abc import Iterator

from rocmbuild.errors import truncate_list
from rocmbuild.gpu.targets import processor
from rocmbuild.model.graph import Graph, reachable
from rocmbuild.model.node import Node
from rocmbuild.model.recipe import Recipe
from rocmbuild.model.settings import Settings
from rocmbuild.resolve.catalog import Catalog


def omission_warnings(graph: Graph, catalog: Catalog, settings: Settings) -> list[str]:
    omitted = [warning for node in graph.values() for warning in _omitted_by(node, graph, catalog, settings)]
    return [
        *catalog.notes,
        *dict.fromkeys(omitted),  # several recipes may advise the same one
        *_dropped_from_profiles(catalog, settings),
        *_ineffective_exclusions(graph, catalog, settings),
    ]


def _dropped_from_profiles(catalog: Catalog, settings: Settings) -> Iterator[str]:
    for name in catalog.expand([typed for typed in settings.build if not catalog.has(typed)], settings.where("build")):
        if catalog.recipes[name].serves_none_of(settings.targets):
            target = settings.targets[0]
            yield f"{name} is left out, since it cannot serve {target}: {catalog.recipes[name].cannot_serve(target)}."


def _omitted_by(node: Node, graph: Graph, catalog: Catalog, settings: Settings) -> Iterator[str]:
    fate = "is built without" if node.spec.targets else "cannot be built for"
    for target, why in node.skipped_targets.items():
        yield f"{node.name} {fate} {target}: {why}."
    for other, cost in node.skipped_optional.items():
        yield f"{node.name} is built without {other}: {cost}.{_unserved(other, catalog.recipes[other], settings)}"
        if other not in graph and (advised := _advised_targets(catalog.recipes[other], settings)):
            yield f"For {', '.join(advised)}, {other} is worth having: `babs build {other}`."


def _advised_targets(recipe: Recipe, settings: Settings) -> list[str]:
    if any(map(recipe.cannot_serve, settings.targets)):
        return []
    return [target for target in settings.targets if processor(target) in recipe.advised_for]


def _unserved(name: str, recipe: Recipe, settings: Settings) -> str:
    unserved = list(filter(recipe.cannot_serve, settings.targets))
    served = [target for target in settings.targets if target not in unserved]
    way = f" A workspace for {', '.join(served)} alone can have it." if served else ""
    return f" {name} cannot serve {', '.join(unserved)}.{way}" if unserved else ""


def _ineffective_exclusions(graph: Graph, catalog: Catalog, settings: Settings) -> Iterator[str]:
    """Warnings rather than errors, since an entry may outlive its recipe."""
    where = settings.where("exclude")
    for typed in settings.exclude:
        if catalog.has(typed):
            name = catalog.name(typed)
            if users := [user for user in graph if name in graph.direct_dependencies(user)]:
                yield f"{where}: {name} is excluded, but is built for {truncate_list(users)}."
        elif catalog.profile(typed):
            yield f"{where}: `exclude` takes recipes, and {typed} is a profile."
        else:
            yield f"{where}: no recipe is named '{typed}', so nothing is excluded. {catalog.suggestion(typed)}"


def workarounds(failed: str, graph: Graph, catalog: Catalog) -> list[str]:
    """The settings that get a build past a recipe's failure."""
    if graph[failed].ready_made:
        return []

    def may_help(name: str, excluded: str) -> bool:
        unused = {edge for edge in catalog.optional if edge[1] == excluded}
        dag = {each: [to for to in graph.direct_dependencies(each) if (each, to) not in unused] for each in graph}
        return failed == name or (failed in graph[name].dependencies and failed not in reachable(dag, [name]))

    ways = [
        f"To build {name} without {other} ({loss}), add `exclude: [{other}]` to babs.yaml."
        for (name, other), loss in catalog.optional.items()
        if name in graph and other not in graph[name].skipped_optional and may_help(name, other)
    ]
    if (stand_in := catalog.recipes[failed].stand_in) and stand_in.install:
        ways.append(f"To go on with a ready-made {failed}, add `stand_ins: [{failed}]` to babs.yaml.")
    return ways
