"""The patches that HEAD lacks, applied outside the checkout, so that a build need not move the user's HEAD."""

import contextlib
import itertools
import tempfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from rocmbuild.checkout import worktree
from rocmbuild.checkout.patches import apply_patch, replay
from rocmbuild.checkout.state import Series, State
from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.host.git import BRANCH, Git, GitError, nul_separated
from rocmbuild.model.patch import Patch
from rocmbuild.records import digest, read_record, write_disposable
from rocmbuild.store.artifacts import publish
from rocmbuild.store.tree import remove, scan

PINNED = "refs/babs/pinned"  # the pinned source with its patches
_RULES = 2  # raise it when the same checkout gets another overlay, so that no stored one is trusted


@dataclass(frozen=True)
class Overlay:
    tree: str = ""
    paths: list[str] = field(default_factory=list)  # these differ from the checkout's, or are removed
    changes: list[str] = field(default_factory=list)  # the same in words
    amended: list[str] = field(default_factory=list)  # patches that count as the user rewrote them
    unpinned: str = ""  # HEAD, if it is built although it does not come from the pinned source

    def folder(self, checkout: Path) -> Path:
        return checkout / ".git/babs-overlay" / self.tree


def overlay_of(git: Git, state: State, patches: list[Patch]) -> Overlay:
    """Returns the overlay. It is computed again only when HEAD, the patches or a file that they touch has changed."""
    branch, head = git.head()
    if head == state.wanted.tip:
        return Overlay()
    is_bisecting = (git.folder / ".git/BISECT_LOG").exists()
    record, stat_cache = git.folder / ".git/babs-overlay.json", git.folder / ".git/babs-overlay.stat"
    key, last = digest([_RULES, branch, head, is_bisecting, asdict(state)]), read_record(record)
    if last.get("key") == key and scan(git.folder, last["watched"], stat_cache) == last["files"]:
        overlay = Overlay(**last["overlay"])
        if not overlay.paths or overlay.folder(git.folder).exists():
            return overlay

    history = {commit: age for age, commit in enumerate(git("rev-list", "--topo-order", head).split())}
    start = _start_of(state, history)
    if start and start.base != state.wanted.base:
        is_branch_at_old_pin = branch and head == start.base
        if is_bisecting or (not is_branch_at_old_pin and git.is_ancestor(head, state.wanted.base)):
            start = None  # upstream's history, which the user is looking through
    watched = _touched(git, start, state.wanted)
    files = scan(git.folder, watched)
    overlay = _complete(git, state, patches, history, start, watched)
    files |= scan(git.folder, set(overlay.paths) - watched)
    if overlay.paths:
        _write_files(git, overlay)
    entry = {"key": key, "watched": sorted({*watched, *overlay.paths}), "files": files, "overlay": asdict(overlay)}
    write_disposable(record, entry)
    return overlay


def _start_of(state: State, history: dict[str, int]) -> Series | None:
    """Returns the longest series, on the newest pin, that HEAD builds on. It excludes the user's own commits."""
    own = set(state.saved) - set(state.wanted.commits)
    starts = [
        series.first(len(held) - 1)
        for series in state.known
        if (held := list(itertools.takewhile(lambda commit: commit in history and commit not in own, series.commits)))
    ]
    return max(starts, key=lambda series: (-history[series.base], len(set(series.commits))), default=None)


def _touched(git: Git, start: Series | None, wanted: Series) -> set[str]:
    commits = [*([start.tip] if start else []), *wanted.commits[_count_in(start, wanted) if start else 0 :]]
    steps = (step for step in itertools.pairwise(commits) if step[0] != step[1])
    return {path for old, new in steps for path in worktree.changed_paths(git, old, new)}


def _count_in(start: Series, wanted: Series) -> int:
    """Counts the wanted patches up to the last one of which `start` has a version."""
    changing = {name for name, _, _ in start.changing()}
    return max((number for number, patch in enumerate(wanted.patches, 1) if patch[0] in changing), default=0)


def _complete(
    git: Git, state: State, patches: list[Patch], history: dict[str, int], start: Series | None, watched: set[str]
) -> Overlay:
    wanted, (branch, head) = state.wanted, git.head()
    if start and not watched:
        return Overlay()
    files = worktree.snapshot(git, only=watched if start else None)
    commit, changes, amended = git.commit(files, [], "As checked out"), [], []
    count = _count_in(start, wanted) if start else 0
    if start and start.tip != wanted.commits[count]:
        changes = start.changes_to(patches[:count])
        if start.base != wanted.base:
            changes.insert(0, "the pin changed")
        try:
            commit = git.commit(replay(git, start.tip, wanted.commits[count], commit), [], "Brought up to date")
        except GitError as error:
            message = f"{truncate_list(changes)}, which conflicts with your work in {error.complaint}"
            raise BabsError(Reason.LOCAL_WORK, message, _advice(git, start.tip)) from error

    held = {(name, sha) for series in state.known for name, sha, after in series.changing() if after in history}
    due = [entry for entry in (wanted.changing(count) if start else wanted.patches) if tuple(entry[:2]) not in held]
    by_name = {patch.path.name: patch for patch in patches}
    for name, _, own_commit in due:
        try:
            if (after := apply_patch(git, commit, by_name[name])) and after != commit:
                commit = after
                changes.append(f"patch {name} is added")
        except BabsError as error:
            if error.reason != Reason.PATCH_DOES_NOT_APPLY:
                raise
            if not _once_had(git, branch, own_commit):
                error.message += f"\n  {git.folder} is on {branch or head[:12]}, which lacks that patch"
                error.advice = _advice(git, start.tip if start else "")
                raise
            amended.append(name)
    tree = git.tree_of(commit)
    return Overlay(tree, worktree.changed_paths(git, files, tree), changes, amended, "" if start else head)


def _once_had(git: Git, branch: str, commit: str) -> bool:
    """Whether the branch had the patch's commit, and so the user has rewritten it."""
    with contextlib.suppress(GitError):
        tips = git("rev-list", "--walk-reflogs", f"refs/heads/{branch}").split() if branch else []
        return not git("rev-list", "-1", "--stdin", commit, stdin="".join(f"^{tip}\n" for tip in tips).encode())
    return False


def _advice(git: Git, start: str) -> str:
    rebase = f"`git rebase --onto {PINNED} {start[:12]}` there brings your work up to date. " if start else ""
    name = git.folder.name
    return f"{rebase}`babs apply-patches --force {name}` keeps your work, and starts afresh on the branch `{BRANCH}`."


def _write_files(git: Git, overlay: Overlay) -> None:
    folder = overlay.folder(git.folder)
    for old in folder.parent.glob("*"):
        if old != folder:
            remove(old)
    with git.index_of(overlay.tree) as index, tempfile.TemporaryDirectory(dir=git.folder / ".git") as scratch:
        (files := Path(scratch, "files")).mkdir()
        present = set(index.paths("ls-files")).intersection(overlay.paths)
        into = replace(index, env={**index.env, "GIT_WORK_TREE": str(files), "GIT_DIR": str(git.folder / ".git")})
        replace(into, folder=files)("checkout-index", "-z", "--stdin", stdin=nul_separated(present))
        publish(files, folder)
