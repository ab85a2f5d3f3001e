"""Which sources `--push` may upload unasked: those that babs's own recipes name."""

from pathlib import Path
from typing import Any

from rocmbuild.workspace.shipped import as_shipped


def is_public(file: Path, recipe: dict[str, Any]) -> bool:
    """`recipe` is the data of `file` with its overrides applied."""
    if not (shipped := as_shipped(file)):
        return False
    return all(shipped.get(key) == recipe.get(key) for key in ("source", "stand_in"))
