"""Which sources `--push` may upload unasked: those that babs's own recipes name."""

from pathlib import Path
from typing import Any

import yaml

from rocmbuild.host.process import output_of
from rocmbuild.workspace.paths import BUNDLED, PACKAGE


def is_public(file: Path, recipe: dict[str, Any]) -> bool:
    """`recipe` is the data of `file` with its overrides applied."""
    if not file.is_relative_to(BUNDLED / "recipes") or not (shipped := yaml.load(_as_shipped(file), yaml.CBaseLoader)):
        return False
    return all(shipped.get(key) == recipe.get(key) for key in ("source", "stand_in"))


def _as_shipped(file: Path) -> str | bytes:
    """In a clone people add, edit and commit recipes beside the bundled ones, so git is asked."""
    if BUNDLED.is_relative_to(PACKAGE):
        return file.read_bytes()
    git = ("git", "-C", BUNDLED)
    bases = (output_of(*git, "merge-base", "HEAD", remote) for remote in ("origin/HEAD", "@{upstream}"))
    published = next(filter(None, bases), "HEAD")
    return output_of(*git, "show", f"{published}:./{file.relative_to(BUNDLED)}")
