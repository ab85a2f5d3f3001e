"""Works out which recipes a command covers, and which of their optional dependencies they use."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from rocmbuild.errors import UsageError
from rocmbuild.host.tools import Python
from rocmbuild.model.graph import Dag, reachable
from rocmbuild.model.node import PYTHON
from rocmbuild.model.recipe import Recipe, normalize_name
from rocmbuild.model.settings import Settings
from rocmbuild.resolve.alternatives import Alternative
from rocmbuild.resolve.catalog import Catalog


@dataclass(frozen=True)
class Selection:
    """The recipes to build, with every choice among alternatives made."""

    recipes: dict[str, Recipe]  # dependencies first; an alternative stands in the place of the recipe
    alternatives: Mapping[str, Alternative]
    dag: Dag
    python_versions: str  # a specifier that the Python of the SDK's packages must meet
    host_python: Python | None = None
    sdk_python: Python | None = None  # conda-forge's, for the recipes that depend on it

    @cached_property
    def dependencies(self) -> dict[str, tuple[str, ...]]:
        """Of each recipe, the direct and indirect ones in build order."""
        position = {name: index for index, name in enumerate(self.recipes)}
        found: dict[str, tuple[str, ...]] = {}
        for name in self.recipes:
            below = {each for direct in self.dag[name] for each in (direct, *found[direct])}
            found[name] = tuple(sorted(below, key=position.__getitem__))
        return found

    @property
    def needs_python(self) -> bool:
        recipes = self.recipes.values()
        return any(
            each.python or each.build_requires or any(t.requires for t in each.tests.values()) for each in recipes
        )

    @property
    def needs_targets(self) -> bool:
        return any(recipe.gpu for recipe in self.recipes.values())

    def unserved(self, name: str, targets: list[str]) -> dict[str, str]:
        """The targets that a recipe or one of its dependencies cannot serve, each with the reason."""
        return {
            target: why if each == name else f"{each} cannot serve it: {why}"
            for each in (*self.dependencies[name], name)
            for target in targets
            if (why := self.recipes[each].cannot_serve(target))
        }


def select(
    catalog: Catalog,
    settings: Settings,
    alternatives: Mapping[str, Alternative],
    names: Iterable[str] | None = None,
    recipes: Iterable[str] = (),
    sdk_python: Python | None = None,
) -> Selection:
    """Selects `names`, which are profiles or recipes as people type them, and exactly these `recipes`.

    Without `names` it takes what the settings want. With them, it answers as if the settings wanted them too.
    """
    selector = _Selector(catalog, settings, alternatives)
    named, least = selector.roots(list(names or ())), selector.dag_with(set())
    dag = selector.dag_with(selector.wanted(least) | selector.closure(least, named))
    wheels = {name: recipe.python for name, recipe in selector.recipes.items() if recipe.python}
    if sdk_python:
        dag |= {name: dag[name] | {PYTHON} for name in wheels}
    wanted = selector.wanted(dag)
    chosen = (wanted if names is None else selector.closure(dag, named)) | reachable(dag, recipes)
    order = sorted(catalog.order, key=lambda name: name != PYTHON) if sdk_python else catalog.order
    return Selection(
        recipes={name: selector.recipes[name] for name in order if name in chosen},
        alternatives=alternatives,
        dag={name: dag[name] for name in chosen},
        python_versions=",".join(
            filter(None, (wheels[name].versions for name in sorted(wheels.keys() & (wanted | chosen))))
        ),
        sdk_python=sdk_python,
    )


class _Selector:
    def __init__(self, catalog: Catalog, settings: Settings, alternatives: Mapping[str, Alternative]) -> None:
        self._catalog = catalog
        self._settings = settings
        self._alternatives = alternatives
        self.recipes = catalog.recipes | {
            name: each.recipe.model_copy(update={"tests": catalog.recipes[name].tests})
            for name, each in alternatives.items()
        }
        self._excluded = {catalog.name(name) for name in settings.exclude if catalog.has(name)}
        self._unfit = self._excluded | {
            other for _, other in catalog.optional if any(map(self.recipes[other].cannot_serve, settings.targets))
        }

    def dag_with(self, wanted: set[str]) -> dict[str, set[str]]:
        """Keeps the optional dependencies that serve every target, and are on by default or `wanted`."""
        catalog = self._catalog
        dag = {name: set(dependencies) for name, dependencies in catalog.dag.items()}
        for name, other in catalog.optional:
            is_default = other in map(catalog.name, catalog.recipes[name].depends)
            is_forced = name in self._alternatives and normalize_name(other) in self._alternatives[name].needs
            if not is_forced and (other in self._unfit or not (is_default or other in wanted)):
                dag[name].remove(other)
        return dag

    def wanted(self, dag: Dag) -> set[str]:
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
        dropped = self._unfit | {name for name in members if self.recipes[name].serves_none_of(targets)}
        dropped -= {catalog.name(name) for name in names if catalog.has(name)}
        return [name for name in members if name not in dropped]

    def closure(self, dag: Dag, roots: Iterable[str]) -> set[str]:
        """`roots` with their dependencies, and with each companion whose own dependencies are among those."""
        found, catalog = reachable(dag, roots), self._catalog
        companions = {
            catalog.name(companion, catalog.release_document.where("companions", name))
            for name, listed in catalog.release.companions.items()
            if name in found
            for companion in listed
        }
        return found | {name for name in companions - self._excluded if found.issuperset(dag[name])}
