"""src_projects/NAME: the pinned source, the patches as commits, and then whatever a person adds.

babs moves only its own branch, and only while HEAD is on it. Anywhere else the build gets an overlay.
A move is worked out in git's object store first. The files change only once it is known to succeed,
and it is written down beforehand, so that the next run can finish it.
"""

import contextlib
import shlex
import time
from dataclasses import replace
from pathlib import Path

from rocmbuild.checkout import worktree
from rocmbuild.checkout.listing import source_files
from rocmbuild.checkout.overlay import PINNED, Overlay, overlay_of
from rocmbuild.checkout.patches import apply_patch, refusal, replay, replay_commits
from rocmbuild.checkout.state import Series, State
from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.events import Emit, Notice, Started
from rocmbuild.host.git import BRANCH, Git, GitError, hash_of
from rocmbuild.model.patch import Patch
from rocmbuild.store.source_tree import is_within
from rocmbuild.store.tree import remove

_UNFINISHED = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG")
_OWN_REF = f"refs/heads/{BRANCH}"


class Checkout:
    def __init__(self, folder: Path, emit: Emit, only: list[str] | None = None) -> None:
        self.folder = folder
        self.name = folder.name
        self.git = Git(folder)
        self._emit = emit
        self._only = only or []
        self._record = folder / ".git/babs.json"

    def applied(self) -> Series | None:
        """Returns the source and patches of the last `sync`, or None if babs has made no checkout here."""
        state = State.read(self._record)
        return state.wanted if state else None

    def is_settled(self) -> bool:
        """Whether the last update of the checkout ran to its end."""
        return not self._state().move

    def overlay(self, patches: list[Patch]) -> Overlay:
        """Returns what a build needs beyond the files on disk. `patches` are those of the last `sync`."""
        return overlay_of(self.git, self._state(), patches)

    def is_on_own_branch(self) -> bool:
        return self.git.head()[0] == BRANCH and not self._is_busy()

    def has_local_work(self) -> bool:
        if not (wanted := self.applied()):
            return False
        self._finish_move()
        head = self.git.head()[1]
        has_commits = self._state().is_users(head) and not self.git.is_ancestor(head, wanted.base)
        return has_commits or worktree.snapshot(self.git) != self.git.tree_of(head)

    def is_pristine(self) -> bool:
        """Whether a build would see none of the user's work, counting ignored files and nested repositories."""
        if not self.applied():
            return True
        is_users = self._state().is_users(self.git.head()[1])
        if is_users or not self.is_settled() or self._is_busy() or self.has_local_work():
            return False
        return set(source_files(self.folder)) <= set(self.git.paths("ls-tree", "-r", "--name-only", "HEAD"))

    def sync(self, repository: Path, base: str, patches: list[Patch], force: bool = False, reset: bool = False) -> bool:
        """Makes a build see `base` plus `patches` plus the user's work, and returns whether anything changed.

        With `reset`, HEAD returns to babs's branch, and the user's work is kept on another.
        `force` implies that, and sets aside whatever else is in the way.
        """
        found = State.read(self._record)
        if found and not (force or reset) and self._is_exactly_at(found, base, patches):
            return False
        if is_new := not found or hash_of(found.wanted.base) != hash_of(base):
            self._create(repository, base, force)
        self._finish_move()
        state, reset = self._after_manual_rebase(self._state()), reset or force
        is_changed = state.wanted.base != base or bool(state.wanted.changes_to(patches))
        if is_changed:
            self._emit(Started(self.name, "patch" if patches else "checkout"))
            if state.wanted.base != base:
                self._fetch_from(self.git, repository)
        new = self._patched(state, base, patches, is_new) if is_changed else state.wanted

        if reset:
            is_there = self.git.head() == (BRANCH, new.tip) and not is_changed
            if is_there and not self.has_local_work():
                return is_new
            self._reset(state, new, force, is_new)
        elif self._can_rebase(state, new, patches):
            self._rebase(state, new, is_new)
        else:
            if is_changed:
                self._record_without_moving(state, new)
            self._describe(self.overlay(patches))
            return is_changed or is_new
        return True

    def outside_only(self, old: str, new: str) -> list[str]:
        """Returns the files that differ between two commits and lie outside the recipe's `only` folders."""
        changed = worktree.changed_paths(self.git, old, new) if self._only else []
        return [path for path in changed if not is_within(path, self._only)]

    def record_saved(self, series: Series, head: str, files: str) -> None:
        """Notes that the user's commits up to `head` are patches now. `files` is the tree that is on disk."""
        state = self._state()
        state = replace(state, saved=sorted({*state.saved, *set(series.commits) - set(state.wanted.commits)}))
        if self.is_on_own_branch():
            self._move(state, series, head, files, self.git.tree_of(head))
        else:
            self._record_without_moving(state, series)

    def _state(self) -> State:
        state = State.read(self._record)
        assert state
        return state

    def _is_exactly_at(self, state: State, base: str, patches: list[Patch]) -> bool:
        """Whether HEAD is exactly `base` plus `patches`. This is the usual case, and starts no process."""
        is_current = not state.move and state.wanted.base == base and not state.wanted.changes_to(patches)
        return is_current and state.applied.tip == state.wanted.tip == self.git.head()[1]

    def _after_manual_rebase(self, state: State) -> State:
        """Updates the state if the user has rebased babs's branch onto the wanted series by hand."""
        if state.applied.tip == state.wanted.tip or not self.is_on_own_branch():
            return state
        if self.git.is_ancestor(state.wanted.tip, "HEAD") and not self.git.is_ancestor(state.applied.tip, "HEAD"):
            (state := state.wanting(state.wanted, is_applied=True)).write(self._record)
        return state

    def _is_busy(self) -> bool:
        return any((self.folder / ".git" / name).exists() for name in _UNFINISHED)

    def _create(self, repository: Path, base: str, force: bool) -> None:
        if self.folder.is_symlink() or (self.folder.exists() and any(self.folder.iterdir())):
            if not force:
                why = "has another object format than the source" if self.applied() else "was not made by babs"
                advice = f"Move it away, or run `babs checkout --force {self.name}`, which renames it."
                raise BabsError(Reason.FOREIGN_CHECKOUT, f"{self.folder} {why}", advice)
            self._set_aside(["."])
        self._emit(Started(self.name, "checkout"))
        remove(temp := self.folder.with_name(f".{self.name}.draft"))
        git = Git.init(temp, hash_of(base))
        self._fetch_from(git, repository)
        git("reset", "--quiet", "--hard", base)
        State(Series(base), Series(base)).write(temp / ".git/babs.json")
        temp.rename(self.folder)

    def _fetch_from(self, git: Git, repository: Path) -> None:
        (git.folder / ".git/shallow.lock").unlink(missing_ok=True)  # from a run that was killed
        try:
            git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--update-shallow", repository, BRANCH)
        except GitError as error:
            remove(repository)
            message = f"the downloaded source was damaged, and has been thrown away ({error.complaint})"
            raise BabsError(Reason.DAMAGED_DOWNLOAD, message, "Run the command again.") from error

    def _patched(self, state: State, base: str, patches: list[Patch], is_new: bool) -> Series:
        """Commits the patches. If one fails, the checkout is left just before it, so that the user can fix it."""
        series = Series(base)
        try:
            for patch in patches:
                series = series.plus(patch, self._commit_of(state, series.tip, patch))
        except BabsError:
            if self.is_on_own_branch() and (is_new or not self.has_local_work()):
                self._reset(state, series, force=False, is_new=is_new)
            raise
        return series

    def _commit_of(self, state: State, parent: str, patch: Patch) -> str:
        git = self.git
        if not (commit := apply_patch(git, parent, patch, lambda text: self._emit(Notice(f"{self.name}: {text}.")))):
            self._emit(Notice(f"{self.name}: skipped {patch.path.name}, which the source already holds."))
        if not commit or commit == parent:
            return parent
        if outside := self.outside_only(parent, commit):
            raise refusal(patch, self.name, f"{truncate_list(outside)} lies outside the folders under `source.only`")
        # An earlier commit of the same change is kept, because the user's branches may build on it.
        for series in state.known:
            for (name, _, earlier), before in zip(series.patches, series.commits, strict=False):
                if (name, before) == (patch.path.name, parent) and git.succeeds(
                    "diff-tree", "--quiet", earlier, commit
                ):
                    return earlier
        return commit

    def _can_rebase(self, state: State, new: Series, patches: list[Patch]) -> bool:
        """Whether HEAD is on babs's branch, the branch has to move, and the user has not rewritten its history."""
        if not self.is_on_own_branch():
            return False
        git, head, old = self.git, self.git.head()[1], state.applied
        if old.tip != new.tip:
            return git.is_ancestor(old.tip, head) or git.is_ancestor(head, old.tip)
        return new == state.wanted and bool(self.overlay(patches).paths) and git.is_ancestor(head, old.tip)

    def _rebase(self, state: State, new: Series, is_new: bool) -> None:
        """Moves the branch to `new`, with the user's commits and edits on top."""
        git, head, old = self.git, self.git.head()[1], state.applied
        files = git.tree_of(head) if is_new else worktree.snapshot(git)
        try:
            new_head = new.tip if git.is_ancestor(head, old.tip) else replay_commits(git, old.tip, head, new.tip)
            new_files = git.tree_of(new_head) if files == git.tree_of(head) else replay(git, head, files, new_head)
        except GitError as error:
            raise self._refusal(f"your work conflicts with the new source or patches in {error.complaint}") from error
        self._clear_the_way(files, new_files, force=False)
        if not git.succeeds("diff-index", "--cached", "--quiet", "HEAD"):
            worktree.keep_on_branch(git, files)  # the move resets what is staged
        self._move(state, new, new_head, files, new_files)

    def _reset(self, state: State, new: Series, force: bool, is_new: bool) -> None:
        """Checks out babs's branch and resets it to `new`. The user's other branches stay as they are."""
        if self._is_busy():
            message = f"git is in the middle of a rebase, merge or bisection in {self.folder}"
            raise BabsError(Reason.LOCAL_WORK, message, "Finish it first.")
        git, (branch, head) = self.git, self.git.head()
        files = git.tree_of(head) if is_new else worktree.snapshot(git)
        self._clear_the_way(files, git.tree_of(new.tip), force)
        kept = []
        has_edits = files != git.tree_of(head) or not git.succeeds("diff-index", "--cached", "--quiet", "HEAD")
        if has_edits or (branch in (BRANCH, "") and state.is_users(head)):
            kept.append(worktree.keep_on_branch(git, files))
        if branch != BRANCH and (own := self._own_commit()) and state.is_users(own):
            kept.append(worktree.new_branch(git, own))
        for name in kept:
            self._emit(Notice(f"{self.name}: your commits and edits are kept on the branch {name} in {self.folder}."))
        if branch not in (BRANCH, ""):
            self._emit(Notice(f"{self.name}: switched to the branch {BRANCH}; your branch {branch} is as it was."))
        self._move(state, new, new.tip, files, git.tree_of(new.tip))

    def _record_without_moving(self, state: State, new: Series) -> None:
        """Leaves HEAD and the files alone. babs's branch follows `new` if nothing of the user's is on it."""
        git, old, own = self.git, state.applied, self._own_commit()
        git("update-ref", PINNED, new.tip)
        follows = old.tip == new.tip
        if not follows and own == old.tip and not self._is_busy():
            follows = git.succeeds("branch", "--force", BRANCH, new.tip)  # git refuses if it is checked out
        state.wanting(new, follows).write(self._record)

    def _own_commit(self) -> str:
        return self.git("for-each-ref", "--format=%(objectname)", _OWN_REF)

    def _describe(self, overlay: Overlay) -> None:
        notes = []
        if overlay.unpinned:
            notes.append(f"HEAD ({overlay.unpinned[:12]}) is built, which is not the pinned source")
        if overlay.paths:
            notes.append(f"HEAD stays as it is, and in the build's copy {truncate_list(overlay.changes)}")
        if overlay.amended:
            notes.append(f"{truncate_list(overlay.amended)} is built as you rewrote it")
        for note in notes:
            self._emit(Notice(f"{self.name}: {note}."))

    def _refusal(self, reason: str) -> BabsError:
        return BabsError(
            Reason.LOCAL_WORK,
            f"{self.folder} was left as it is: {reason}",
            f"`babs apply-patches --force {shlex.quote(self.name)}` keeps your work elsewhere and starts afresh.",
        )

    def _clear_the_way(self, files: str, new_files: str, force: bool) -> None:
        """Stops a move from overwriting ignored files and nested repositories, of which no commit has a copy."""
        if obstacles := worktree.in_the_way(self.git, files, new_files):
            if not force:
                raise self._refusal(
                    f"the new source or patches would overwrite your files in {truncate_list(obstacles)}"
                )
            self._set_aside(obstacles)

    def _set_aside(self, paths: list[str]) -> None:
        aside = self.folder.with_name(f"{self.name}.saved-{time.strftime('%Y%m%d-%H%M%S')}")
        while aside.exists():
            aside = aside.with_name(f"{aside.name}+")
        for path in paths:
            (aside / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).rename(aside / path)
            self._emit(Notice(f"{self.name}: what was in {self.folder / path} is kept in {aside / path}."))

    def _move(self, state: State, new: Series, head: str, files: str, new_files: str) -> None:
        """Moves babs's branch to `head`, and the files on disk from the tree `files` to `new_files`."""
        move = {"old_head": self.git.head()[1], "head": head, "files": files, "new_files": new_files}
        state = replace(state.wanting(new, is_applied=True), move=move)
        state.write(self._record)
        self._apply_move(state)

    def _finish_move(self) -> None:
        git, state = self.git, self._state()
        if not (move := state.move):
            return
        for lock in (*(self.folder / ".git").glob("*.lock"), *(self.folder / ".git/refs").rglob("*.lock")):
            lock.unlink()
        moving = worktree.changed_paths(git, move["files"], move["new_files"])
        now = worktree.snapshot(git, moving)
        edited = set(moving).intersection(
            *(worktree.changed_paths(git, move[end], now, "AMT") for end in ("files", "new_files"))
        )
        if edited or git.head()[1] not in (move["old_head"], move["head"]):
            branch = worktree.keep_on_branch(git, now)
            self._emit(Notice(f"{self.name}: an update was cut short. What was there is kept on the branch {branch}."))
        self._clear_the_way(now, move["new_files"], force=True)
        self._apply_move(state)

    def _apply_move(self, state: State) -> None:
        git = self.git
        worktree.rewrite(git, state.move["files"], state.move["new_files"])
        refs = f"update {_OWN_REF} {state.move['head']}\nupdate {PINNED} {state.wanted.tip}\n"
        git("update-ref", "-m", "babs", "--stdin", stdin=refs.encode())
        if git.head()[0] != BRANCH:
            git("symbolic-ref", "-m", "babs", "HEAD", _OWN_REF)
        git("read-tree", "--reset", "HEAD")
        with contextlib.suppress(GitError):
            git("update-index", "-q", "--refresh")
        replace(state, move={}).write(self._record)
