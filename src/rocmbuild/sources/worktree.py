"""A checkout's files on disk: listing them, saving them, and changing them in a way that survives a crash."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from rocmbuild.sources.git import Git, nul_separated
from rocmbuild.store.tree import remove_and_prune


def source_files(folder: Path) -> list[str]:
    """What git tracks or would add, in nested repositories too."""
    files = []
    for path in dict.fromkeys(Git(folder).paths("ls-files", "--cached", "--others", "--exclude-standard")):
        if path.endswith("/") or os.path.exists(f"{folder}/{path}/.git"):  # noqa: PTH110 - pathlib is slow here
            files += [f"{path.removesuffix('/')}/{inner}" for inner in source_files(folder / path)]
        else:
            files.append(path)
    return files


def snapshot(git: Git, also: Iterable[str] = ()) -> str:
    """A tree of the files as they are on disk. Every one is read, so no size or time can hide an edit."""
    tracked = {*git.paths("ls-files", "--cached", "--others", "--exclude-standard"), *also}
    with git.index_of("HEAD") as index:
        known = index.paths("ls-files")
        # Submodules that were not fetched are empty folders, and stay as the commit has them.
        folders = {
            path for path in (*tracked, *known) if (git.folder / path).is_dir() and not (git.folder / path).is_symlink()
        }
        replaced = (path for path in known if path in folders and any((git.folder / path).iterdir()))
        gone = [path for path in known if not os.path.lexists(git.folder / path)] + list(replaced)
        index("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(gone))
        present = (path for path in sorted({*tracked, *known} - folders) if os.path.lexists(git.folder / path))
        index("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_separated(present))
        return index("write-tree")


def changed_paths(git: Git, old: str, new: str, kinds: str = "ADMT") -> list[str]:
    return git.paths("diff-tree", "-r", "--name-only", "--no-renames", f"--diff-filter={kinds}", old, new)


def rewrite(git: Git, old: str, new: str) -> None:
    """Turns the files of tree `old` into those of `new`. Safe to repeat."""
    for path in changed_paths(git, old, new, "D"):
        if not (git.folder / path).parent.is_file():
            remove_and_prune(git.folder, path)
    with git.index_of(new) as index:
        index("checkout-index", "--force", "-z", "--stdin", stdin=nul_separated(changed_paths(git, old, new, "AMT")))


def keep_on_branch(git: Git, files: str, label: str = "saved") -> str:
    """Puts HEAD's commits, what is staged, and the tree `files` on a new branch, and returns its name."""
    commit = git("rev-parse", "HEAD")
    staged = git("write-tree") if git.succeeds("write-tree") else files
    for tree, message in ((staged, "Staged edits"), (files, "Uncommitted edits")):
        if tree != git.tree_of(commit):
            commit = git.commit(tree, [commit], message)
    branch = f"{label}/{time.strftime('%Y%m%d-%H%M%S')}-{commit[:7]}"
    git("update-ref", f"refs/heads/{branch}", commit)
    return branch
