"""Reads a patch whose paths do not start at the top of the source: one from a monorepo, or from a distribution."""

import os
import re
from collections.abc import Callable

from rocmbuild.checkout.diffs import FileDiff, Malformed
from rocmbuild.errors import truncate_list
from rocmbuild.resolve.monorepos import project_of, projects


def from_monorepo(diffs: list[FileDiff], recipe: str, kind_of: Callable[[str], str]) -> tuple[bytes, str] | None:
    """Returns the recipe's part of a monorepo's patch and a note on the rest, or None for any other patch."""
    paths = [os.fsdecode(path) for diff in diffs for path in diff.paths]
    named = {_project_folder(path) for path in paths} & {project.folder for project in projects().values()}
    # A misspelt project must not become a new folder of the source.
    tops = {found[0]: found[1] for path in paths if (found := re.match(r"(projects|shared)/[^/]+(?=/)", path))}
    named |= {folder for folder, top in tops.items() if kind_of(top) != "tree"}
    if not (project := project_of(recipe)) or not named or any(kind_of(folder) == "tree" for folder in named):
        return None
    top = os.fsencode(f"{project.folder}/")
    own = [diff for diff in diffs if any(path.startswith(top) for path in diff.paths)]
    if not own:
        raise Malformed(f"it changes {', '.join(sorted(named))}, but {recipe} is {project.folder}")
    if not all(path.startswith(top) for diff in own for path in diff.paths):
        raise Malformed(f"it moves a file into or out of {project.folder}")
    rest = sorted({_project_folder(path) for path in paths} - {project.folder})
    note = f"is applied without its changes to {truncate_list(rest, 20)}, outside {project.folder}" if rest else ""
    return _moved(own, top, b""), note


def from_other_folders(diffs: list[FileDiff], files: set[bytes]) -> list[tuple[bytes, str]]:
    """Returns the patch, with a note, for each other starting point from which the source has all files it changes.

    There is none if the source has them at its top, because an outdated patch must not land on a similar file.
    """
    paths = {path for diff in diffs for path in diff.paths}
    created = {diff.paths[1] for diff in diffs if diff.creates or diff.paths[0] != diff.paths[1]}
    needed = {diff.paths[0] for diff in diffs if not diff.creates} - created
    if needed <= files:
        return []
    first = min(needed)
    moves = [(b"", file.removesuffix(first)) for file in sorted(files) if file.endswith(b"/" + first)]
    top = first.partition(b"/")[0] + b"/"
    if all(path.startswith(top) for path in paths) and not any(file.startswith(top) for file in files):
        moves.append((top, b""))
    return [
        (_moved(diffs, old, new), f"in {os.fsdecode(new)}" if new else f"without {os.fsdecode(old)} in its paths")
        for old, new in moves
        if {new + path.removeprefix(old) for path in needed} <= files
    ]


def _project_folder(path: str) -> str:
    return "/".join(path.split("/")[:2])


def _moved(diffs: list[FileDiff], old: bytes, new: bytes) -> bytes:
    return b"".join(diff.text(*(new + path.removeprefix(old) for path in diff.paths)) for diff in diffs)
