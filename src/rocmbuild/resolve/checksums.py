"""Tells what the user has changed in a recipe, by comparing each of its parts with a list of checksums.

It goes by content, so an override, a copy in the workspace and an edit in a clone of babs all count alike.
"""

from collections.abc import Iterable
from typing import Any

from rocmbuild.model.patch import Patch
from rocmbuild.records import digest
from rocmbuild.workspace.paths import BUNDLED

CHECKSUMS = BUNDLED / "recipes/checksums.json"  # of the bundled recipes; tools/checksums.py writes it
FILE_CONTENTS = "files.contents"  # the part for what `files` names, which is read only when a build needs it

Checksums = dict[str, str]


def checksum(value: Any) -> str:
    return digest(value)[:10]


def checksums_of(recipe: dict[str, Any], patches: Iterable[Patch] = ()) -> Checksums:
    """By part, such as `cmake`, `source.ref`, `tests.basics` or `patches.0001-fix.patch`."""
    parts = {f"patches.{patch.path.name}": patch.diff_digest for patch in patches}
    for key, value in recipe.items():
        if key in ("source", "tests") and isinstance(value, dict):
            parts |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            parts[key] = value
    return {part: checksum(value) for part, value in parts.items()}


def changed_parts(original: Checksums, now: Checksums) -> frozenset[str]:
    return frozenset(part for part, _ in original.items() ^ now.items() if part != FILE_CONTENTS)
