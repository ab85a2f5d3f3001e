"""A checkout's files on disk: saving them, and changing them in a way that survives a crash."""

import os
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from rocmbuild.host.git import Git, nul_separated
from rocmbuild.store.tree import parents, remove_and_prune, walk


def snapshot(git: Git, also: Iterable[str] = (), only: Iterable[str] | None = None) -> str:
    """Writes a git tree of the files on disk. Every file is read, so an unchanged size or time hides no edit.

    Ignored files count if `also` names them. With `only`, all other paths are as HEAD has them.
    """

    @cache
    def is_folder(path: str) -> bool:
        return not path or (is_folder(path.rpartition("/")[0]) and _is_folder(git.folder / path))

    with git.index_of("HEAD") as index:
        if only is None:
            user = replace(git, reads_user_settings=True)
            only = [*index.paths("ls-files"), *user.paths("ls-files", "--cached", "--others", "--exclude-standard")]
        gone, present = [], []
        for path in sorted({path.removesuffix("/") for path in (*only, *also)}):
            if not (is_folder(path.rpartition("/")[0]) and os.path.lexists(git.folder / path)):
                gone.append(path)
            elif not _is_folder(git.folder / path):
                present.append(path)
            elif any((git.folder / path).iterdir()):  # an empty one is a submodule that was not fetched, and stays
                gone.append(path)
        index("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(gone))
        index("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_separated(present))
        return index("write-tree")


def changed_paths(git: Git, old: str, new: str, kinds: str = "ADMT") -> list[str]:
    return git.paths("diff-tree", "-r", "--name-only", "--no-renames", f"--diff-filter={kinds}", old, new)


def in_the_way(git: Git, files: str, new: str) -> list[str]:
    """Returns the paths that writing the tree `new` would destroy, and of which the tree `files` has no copy."""
    if not (added := changed_paths(git, files, new, "AT")):
        return []
    kept = set(git.paths("ls-tree", "-r", "--name-only", files))
    submodules = {line.partition("\t")[2] for line in git.paths("ls-tree", "-r", "-d", new) if line.startswith("16")}
    found = set()
    for path in added:
        steps = [*reversed(list(parents(path))), path]
        obstacle = next((step for step in steps if not _is_folder(git.folder / step)), None)
        if obstacle:
            found |= {obstacle} if os.path.lexists(git.folder / obstacle) else set()
        elif path not in submodules:
            inside = (each for each in walk(git.folder, f"{path}/") if not _is_folder(git.folder / each))
            found |= {path} if any(each not in kept for each in inside) else set()
    return sorted(found - kept)


def rewrite(git: Git, old: str, new: str) -> None:
    """Turns the files of tree `old` into those of `new`. Safe to repeat."""
    for path in changed_paths(git, old, new, "D"):
        if not any((git.folder / each).is_symlink() or (git.folder / each).is_file() for each in parents(path)):
            remove_and_prune(git.folder, path)
    with git.index_of(new) as index:
        index("checkout-index", "--force", "-z", "--stdin", stdin=nul_separated(changed_paths(git, old, new, "AMT")))


def keep_on_branch(git: Git, files: str) -> str:
    """Puts HEAD's commits, what is staged, and the tree `files` on a new branch, and returns its name."""
    commit = git("rev-parse", "HEAD")
    staged = git("write-tree") if git.succeeds("write-tree") else files
    for tree, message in ((staged, "Staged edits"), (files, "Uncommitted edits")):
        if tree != git.tree_of(commit):
            commit = git.commit(tree, [commit], message)
    return new_branch(git, commit)


def new_branch(git: Git, commit: str) -> str:
    branch = f"saved/{time.strftime('%Y%m%d-%H%M%S')}-{commit[:7]}"
    git("update-ref", f"refs/heads/{branch}", commit)
    return branch


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
