"""Turns a checkout's commits and edits into patch files."""

import itertools
import os
import re
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.checkout import diffs, worktree
from rocmbuild.checkout.checkout import Checkout
from rocmbuild.checkout.listing import source_files
from rocmbuild.checkout.overlay import PINNED
from rocmbuild.checkout.patches import apply_patch, salvage
from rocmbuild.checkout.state import Series
from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.host.git import Git
from rocmbuild.model.patch import Patch
from rocmbuild.records import write_whole
from rocmbuild.resolve.monorepos import project_of
from rocmbuild.workspace.backups import move_aside


@dataclass(frozen=True)
class Saved:
    patches: dict[Path, list[str]]  # each with the files that it changes
    notes: list[str]  # on what was left out or replaced


def save_patches(checkout: Checkout, patches: list[Patch], folder: Path, top: str = "") -> Saved:
    """Writes what `patches` lack into `folder`. The paths in the new patches start with `top`."""
    git, applied, overlay = checkout.git, checkout.applied(), checkout.overlay(patches)
    assert applied
    if overlay.paths or not git.is_ancestor(applied.base, "HEAD"):
        message = f"HEAD in {checkout.folder} does not build on the pinned source and all its patches"
        raise BabsError(Reason.LOCAL_WORK, message, f"Rebase it onto {PINNED} first.")
    head = _commit_of(checkout, files := worktree.snapshot(git))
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
    return _write(checkout, kept, contents, head, files, folder)


def refresh(checkout: Checkout, patches: list[Patch], folder: Path, top: str = "") -> Saved | None:
    """If the checkout stopped before a patch and the user changed its files by hand, that work mends it."""
    git, applied = checkout.git, checkout.applied()
    if not applied or len(patches) <= (count := len(applied.patches)) or applied.changes_to(patches[:count]):
        return None
    patch, edited = patches[count], worktree.changed_paths(git, applied.tip, files := worktree.snapshot(git))
    if not git.is_ancestor(applied.tip, "HEAD") or not any(os.fsencode(path) in patch.content for path in edited):
        return None
    try:
        whole, lacking = salvage(git, applied.tip, patch, files)
        top, others = _other_projects(checkout, applied.tip, patch) or (top, b"")
        notes = []
        if replaced := [name for path, name in lacking if path in edited]:
            notes.append(f"Your edits replace {', '.join(replaced)}.")
        if dropped := [name for path, name in lacking if path not in edited]:
            notes.append(f"Dropped, because they do not fit and you did not edit their files: {', '.join(dropped)}.")
    except diffs.Malformed:
        whole, others, notes = files, b"", [f"{patch.path.name} could not be read, so it now holds only your edits."]
    ignored = worktree.in_the_way(git, files, whole)
    if differing := set(ignored).intersection(worktree.changed_paths(git, worktree.snapshot(git, ignored), whole)):
        message = f"{patch.path.name} would overwrite {truncate_list(sorted(differing))}, which git ignores"
        raise BabsError(Reason.LOCAL_WORK, message, "Move yours away, or put it in the patch with `git add -f`.")
    if whole != files and not checkout.is_on_own_branch():
        rest = truncate_list(worktree.changed_paths(git, files, whole))
        raise BabsError(Reason.LOCAL_WORK, f"{patch.path.name} also changes {rest}", "Commit those changes too.")
    head = _commit_of(checkout, whole)
    contents = {patch.path.name: (patch.description + _diff(git, applied.tip, head, top) + others, head)}
    if patch.path.parent != folder:
        notes.append(f"The original is {patch.path}.")
    saved = _write(checkout, applied, contents, head, files, folder)
    return Saved(saved.patches, notes + saved.notes)


def _other_projects(checkout: Checkout, parent: str, patch: Patch) -> tuple[str, bytes] | None:
    """For a patch with a monorepo's paths, returns the recipe's folder there and the diffs outside it."""
    project = project_of(checkout.name)
    if not project or checkout.git("ls-tree", parent, project.folder):
        return None
    top, files = f"{project.folder}/", diffs.parse(patch.content)
    others = [file for file in files if not file.paths[1].startswith(os.fsencode(top))]
    return (top, b"".join(file.text(*file.paths) for file in others)) if others != files else None


def _commit_of(checkout: Checkout, files: str) -> str:
    """Returns a commit with the tree `files`: HEAD, or a new commit on top of it."""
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
    if files == git.tree_of(head):
        return head
    if not checkout.is_on_own_branch():
        message = f"{checkout.folder} has uncommitted edits, and babs commits only on its own branch"
        raise BabsError(Reason.LOCAL_WORK, message, "Commit them first.")
    return git.commit(files, [head], "Local changes")


def _diff(git: Git, old: str, new: str, top: str) -> bytes:
    """Returns the diff after a `---` line and a summary, which set it apart from any diff in the message."""
    prefixes = f"--src-prefix=a/{top}", f"--dst-prefix=b/{top}"
    change = git.raw(
        "diff-tree", "--stat", "-p", "--binary", "--no-renames", "--ignore-submodules", *prefixes, old, new
    )
    return b"---\n" + change if change else b""


def _write(
    checkout: Checkout, series: Series, contents: dict[str, tuple[bytes, str]], head: str, files: str, folder: Path
) -> Saved:
    _require_faithful(checkout, series.tip, contents, folder)
    written, notes = {}, []
    for name, (content, commit) in contents.items():
        if (path := folder / name).exists() and path.stat().st_size:
            notes.append(f"The original is kept as {move_aside(path)}.")
        write_whole(path, content)
        written[path] = [os.fsdecode(file.paths[1]) for file in diffs.parse(content)] if content else []
        series = series.plus(Patch.read(path), commit)
    checkout.record_saved(series, head, files)
    if ignored := set(source_files(checkout.folder)).difference(checkout.git.paths("ls-files")):
        notes.append(
            f"Left out, because git ignores them: {truncate_list(sorted(ignored), 20)}. "
            "They stay in the checkout and are still built. To save one, `git add -f` it."
        )
    return Saved(written, notes)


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
    number = int(re.findall(r"^(?:my-|zz-)?(\d*)", last)[0] or 0) + 1
    names = (f"{start}{number:04}-{subject[:52].lower()}.patch" for start in ("", "my-", "zz-", f"{last}_"))
    return next(name for name in names if name > last)
