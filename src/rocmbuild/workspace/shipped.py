"""babs's own recipes as they were published. In a clone people add, edit and commit recipes beside them."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from rocmbuild.host.process import output_of
from rocmbuild.workspace.paths import BUNDLED, PACKAGE


@cache
def as_shipped(file: Path) -> Any:
    """The data of a recipe's file; None if it is not known to have been published."""
    if not file.is_relative_to(BUNDLED / "recipes"):
        return None
    if BUNDLED.is_relative_to(PACKAGE):
        return yaml.load(file.read_bytes(), yaml.CBaseLoader)
    git = ("git", "-C", BUNDLED)
    bases = (output_of(*git, "merge-base", "HEAD", remote) for remote in ("origin/HEAD", "@{upstream}"))
    published = next(filter(None, bases), "HEAD")
    return yaml.load(output_of(*git, "show", f"{published}:./{file.relative_to(BUNDLED)}") + "\n", yaml.CBaseLoader)


def is_edited(file: Path) -> bool:
    return as_shipped(file) not in (None, yaml.load(file.read_bytes(), yaml.CBaseLoader))
