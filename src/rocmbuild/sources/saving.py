"""Turns a checkout's commits and edits into patch files."""

import itertools
import re
from pathlib import Path

from rocmbuild.errors import BabsError, Reason
from rocmbuild.records import write_whole
from rocmbuild.sources import worktree
from rocmbuild.sources.checkout import Applied, Checkout
from rocmbuild.sources.patches import Patch


def save_patches(checkout: Checkout, folder: Path) -> list[Path]:
    """Writes what the patches lack into `folder`, and returns the files that it wrote."""
    git, applied = checkout.git, checkout.applied()
    assert applied
    head, files = git("rev-parse", "HEAD"), worktree.snapshot(git)
    if not git.is_ancestor(applied.base, head):
        raise BabsError(
            Reason.LOCAL_WORK, f"HEAD in {checkout.folder} does not build on the pinned source", "Rebase it first."
        )
    if files != git.tree_of(head):
        head = git.commit(files, [head], "Local changes")

    kept = list(itertools.takewhile(lambda patch: git.is_ancestor(patch[2], head), applied.patches))
    previous = Applied(applied.base, kept).tip
    # A patch whose commit was amended or dropped is switched off; what became of it is saved below.
    contents = {name: (b"", previous) for name, _, _ in applied.patches[len(kept) :]}
    last = applied.patches[-1][0] if applied.patches else ""
    for commit in git("rev-list", "--reverse", "--first-parent", f"{previous}..{head}").split():
        if change := git.raw("diff-tree", "-p", "--binary", "--no-renames", previous, commit):
            last = _name_after(last, git("log", "-1", "--no-show-signature", "--format=%f", commit))
            header = git.raw("log", "-1", "--no-show-signature", "--pretty=email", commit)
            contents[last] = (header.rstrip() + b"\n\n---\n" + change, commit)
        previous = commit

    for name, (content, commit) in contents.items():
        if (path := folder / name).exists() and path.stat().st_size:
            path.replace(path.with_name(f"{name}.replaced"))
        write_whole(path, content)
        kept.append([name, Patch.read(path).digest, commit])
    checkout.settle(Applied(applied.base, kept), head, files, files)
    return [folder / name for name in contents]


def _name_after(last: str, subject: str) -> str:
    """Patches apply in name order, so a new name must sort last."""
    number = re.match(r"\d*", last)
    name = f"{int(number[0] or 0) + 1 if number else 1:04}-{subject[:52].lower()}.patch"
    return name if name > last else f"{last.removesuffix('.patch')}_{name}"
