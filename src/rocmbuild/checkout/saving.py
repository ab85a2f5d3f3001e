"""Turns a checkout's commits and edits into patch files."""

import itertools
import os
import re
from pathlib import Path

from rocmbuild.checkout import worktree
from rocmbuild.checkout.checkout import Checkout
from rocmbuild.checkout.listing import source_files
from rocmbuild.checkout.overlay import PINNED
from rocmbuild.checkout.patches import apply_patch
from rocmbuild.checkout.state import Series
from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.host.git import Git
from rocmbuild.model.patch import Patch
from rocmbuild.records import write_whole
from rocmbuild.workspace.backups import move_aside


def save_patches(checkout: Checkout, patches: list[Patch], folder: Path, top: str = "") -> list[Path]:
    """Writes what `patches` lack into `folder`, and returns the files that it wrote. Their paths start with `top`."""
    git, applied, overlay = checkout.git, checkout.applied(), checkout.overlay(patches)
    assert applied
    if overlay.paths or not git.is_ancestor(applied.base, "HEAD"):
        message = f"HEAD in {checkout.folder} does not build on the pinned source and all its patches"
        raise BabsError(Reason.LOCAL_WORK, message, f"Rebase it onto {PINNED} first.")
    head = _commit_of_files(checkout)
    kept = applied.first(len(list(itertools.takewhile(lambda patch: git.is_ancestor(patch[2], head), applied.patches))))
    previous = kept.tip
    # A patch whose commit was amended is switched off; what became of it is saved below.
    contents = {name: (b"", previous) for name, _, _ in applied.patches[len(kept.patches) :]}
    last = applied.patches[-1][0] if applied.patches else ""
    for commit in git("rev-list", "--reverse", "--first-parent", f"{previous}..{head}").split():
        if change := _diff(git, previous, commit, top):
            last = _name_after(last, git("log", "-1", "--format=%f", commit))
            contents[last] = (git.raw("log", "-1", "--pretty=email", commit).rstrip() + b"\n\n" + change, commit)
        previous = commit
    return _write(checkout, kept, contents, head, folder)


def refresh(checkout: Checkout, patches: list[Patch], folder: Path, top: str = "") -> Path | None:
    """If the checkout stopped before a patch and the user changed its files by hand, that work becomes the patch."""
    git, applied = checkout.git, checkout.applied()
    if not applied or len(patches) <= (count := len(applied.patches)) or applied.changes_to(patches[:count]):
        return None
    patch, edited = patches[count], worktree.changed_paths(git, applied.tip, worktree.snapshot(git))
    if not git.is_ancestor(applied.tip, "HEAD") or not any(os.fsencode(path) in patch.content for path in edited):
        return None
    head = _commit_of_files(checkout)
    contents = {patch.path.name: (patch.description + _diff(git, applied.tip, head, top), head)}
    return _write(checkout, applied, contents, head, folder)[0]


def _commit_of_files(checkout: Checkout) -> str:
    """Returns a commit with every file that a build sees: HEAD, or a new commit on top of it."""
    git, head, sources = checkout.git, checkout.git.head()[1], source_files(checkout.folder)
    folders = {path.rpartition("/")[0] for path in sources} - {""}
    nested = {each for folder in folders for each in (Path(folder), *Path(folder).parents[:-1])}
    if nested := {each for each in nested if (checkout.folder / each / ".git").exists()}:
        raise BabsError(
            Reason.LOCAL_WORK,
            f"a patch cannot hold the repository {truncate_list(sorted(map(str, nested)))} in {checkout.folder}",
            "For a submodule, set `submodules: true` under `source`, which makes it a plain folder. "
            "For a clone of yours, move its .git away, or name it in .git/info/exclude to keep it out of the build.",
        )
    if (files := worktree.snapshot(git, sources)) == git.tree_of(head):
        return head
    if not checkout.is_on_own_branch():
        message = f"{checkout.folder} has uncommitted edits, and babs commits only on its own branch"
        raise BabsError(Reason.LOCAL_WORK, message, "Commit them first; a file that git ignores needs `git add -f`.")
    return git.commit(files, [head], "Local changes")


def _diff(git: Git, old: str, new: str, top: str) -> bytes:
    """Returns the diff after a `---` line and a summary, which set it apart from any diff in the message."""
    prefixes = f"--src-prefix=a/{top}", f"--dst-prefix=b/{top}"
    change = git.raw(
        "diff-tree", "--stat", "-p", "--binary", "--no-renames", "--ignore-submodules", *prefixes, old, new
    )
    return b"---\n" + change if change else b""


def _write(
    checkout: Checkout, series: Series, contents: dict[str, tuple[bytes, str]], head: str, folder: Path
) -> list[Path]:
    _require_faithful(checkout, series.tip, contents, folder)
    for name, (content, commit) in contents.items():
        if (path := folder / name).exists() and path.stat().st_size:
            move_aside(path)
        write_whole(path, content)
        series = series.plus(Patch.read(path), commit)
    checkout.record_saved(series, head)
    return [folder / name for name in contents]


def _require_faithful(checkout: Checkout, parent: str, contents: dict[str, tuple[bytes, str]], folder: Path) -> None:
    """Applies the patches as a fresh checkout would, before any is written."""
    for name, (content, commit) in contents.items():
        if outside := checkout.outside_only(parent, commit):
            message = f"{truncate_list(outside)} lies outside the folders under `source.only`"
            raise BabsError(Reason.LOCAL_WORK, message, "Take that edit back, or add its folder to `only`.")
        result = apply_patch(checkout.git, parent, Patch(folder / name, content)) or parent
        if not checkout.git.succeeds("diff-tree", "-r", "--quiet", "--ignore-submodules", result, commit):
            raise BabsError(Reason.LOCAL_WORK, f"no patch recreates commit {commit[:12]} in {checkout.folder}")
        parent = commit


def _name_after(last: str, subject: str) -> str:
    """Returns a file name that sorts after `last`, because patches apply in name order."""
    number = int(re.findall(r"^\d*", last)[0] or 0) + 1
    name = f"{number:04}-{subject[:52].lower()}.patch"
    return name if name > last else f"{last}_{name}"
