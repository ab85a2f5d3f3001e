"""Where a recipe's source lies in AMD's monorepos, which take the pull requests for it."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from rocmbuild.model.recipe import normalize_name
from rocmbuild.yamlfile import read_data


class Project(NamedTuple):
    repository: str
    folder: str


def project_of(recipe: str) -> Project | None:
    return projects().get(normalize_name(recipe))


@cache
def projects() -> dict[str, Project]:
    """By the normalized name of the recipe."""
    facts = read_data(Path(__file__).with_suffix(".yaml"))
    return {
        normalize_name(recipe): Project(repository, f"{parent}/{name}")
        for repository, parents in facts["repositories"].items()
        for parent, names in parents.items()
        for name in names
        for recipe in facts["recipes"].get(name, [name])
    }
