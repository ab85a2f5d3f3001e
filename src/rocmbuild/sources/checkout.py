"""src_projects/NAME: the pinned source, the patches as commits, and then whatever a person adds.

A move is worked out in git's object store first. The files change only once it is known to succeed,
and it is written down beforehand, so that the next run can finish it.
"""

import contextlib
import shlex
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Emit, Notice, Started
from rocmbuild.records import Record, read_record, write_record
from rocmbuild.sources import worktree
from rocmbuild.sources.git import Git, GitError
from rocmbuild.sources.patches import Patch, apply_patch, replay, replay_commits
from rocmbuild.store.tree import remove


@dataclass(frozen=True)
class Applied:
    """What babs put in the checkout."""

    base: str
    patches: list[list[str]] = field(default_factory=list)  # file name, digest, the commit after it

    @property
    def tip(self) -> str:
        return self.patches[-1][2] if self.patches else self.base

    def changes_to(self, patches: list[Patch]) -> list[str]:
        old = {name: digest for name, digest, _ in self.patches}
        new = {patch.path.name: patch.digest for patch in patches}
        return [
            f"patch {name} {'is new' if name not in old else 'was removed' if name not in new else 'changed'}"
            for name in sorted(old.keys() | new.keys())
            if old.get(name) != new.get(name)
        ]


class Checkout:
    def __init__(self, folder: Path, emit: Emit) -> None:
        self.folder = folder
        self.name = folder.name
        self.git = Git(folder)
        self._emit = emit
        self._record = folder / ".git/babs.json"

    def applied(self) -> Applied | None:
        record = read_record(self._record)
        return Applied(**record["applied"]) if record else None

    def is_settled(self) -> bool:
        """Whether no move is half done, and HEAD has not been taken back to before the patches."""
        record = read_record(self._record)
        applied = Applied(**record["applied"])
        if "move" in record:
            return False
        if applied.tip == applied.base or self._is_plainly_at(applied.tip):
            return True
        head = self.git("rev-parse", "HEAD")
        return head == applied.tip or not self.git.is_ancestor(head, applied.tip)

    def _is_plainly_at(self, commit: str) -> bool:
        """The usual case, which a no-op build need not start git for."""
        head, branch = self.folder / ".git/HEAD", self.folder / ".git/refs/heads/work"
        return branch.exists() and (head.read_text(), branch.read_text()) == ("ref: refs/heads/work\n", f"{commit}\n")

    def has_local_work(self) -> bool:
        applied = self.applied()
        if not applied:
            return False
        self._finish_move()
        head = self.git("rev-parse", "HEAD")
        return not self.git.is_ancestor(head, applied.tip) or worktree.snapshot(self.git) != self.git.tree_of(head)

    def sync(self, repository: Path, base: str, patches: list[Patch], force: bool = False) -> bool:
        """Brings the checkout to `base` plus `patches`, and returns whether anything changed.

        Local commits and edits are carried along. With `force` they go to a branch instead.
        """
        if not self.applied():
            self._create(repository, base, force)
            untouched = True
        else:
            self._finish_move()
            untouched = False
        old = self.applied()
        assert old
        if (
            old.base == base
            and not old.changes_to(patches)
            and self.is_settled()
            and not (force and self.has_local_work())
        ):
            return untouched
        self._emit(Started(self.name, "patch" if patches else "checkout"))
        if old.base != base:
            self._take(self.git, repository)
        new = Applied(base)
        try:
            for patch in patches:
                commit = apply_patch(self.git, new.tip, patch)
                if commit == new.tip and patch.content.strip():
                    self._emit(Notice(f"{self.name}: skipped {patch.path.name}, which the source already holds."))
                new = replace(new, patches=[*new.patches, [patch.path.name, patch.digest, commit]])
        except BabsError:
            # Stop just before the bad patch, which is where someone would repair it.
            if untouched or not self.has_local_work():
                self._move(old, new, force=False, untouched=True)
            raise
        self._move(old, new, force, untouched)
        return True

    def settle(self, applied: Applied, head: str, files: str, new_files: str) -> None:
        """Moves HEAD to `head`, and the files on disk from the tree `files` to `new_files`."""
        move = {"old_head": self.git("rev-parse", "HEAD"), "head": head, "files": files, "new_files": new_files}
        write_record(self._record, {"applied": asdict(applied), "move": move})
        self._carry_out(asdict(applied), move)

    def _create(self, repository: Path, base: str, force: bool) -> None:
        if self.folder.is_symlink() or (self.folder.exists() and any(self.folder.iterdir())):
            aside = self.folder.with_name(f"{self.name}.saved-{time.strftime('%Y%m%d-%H%M%S')}")
            if not force:
                advice = f"Move it away, or run `babs checkout --force {self.name}`, which renames it."
                raise BabsError(Reason.FOREIGN_CHECKOUT, f"{self.folder} was not made by babs", advice)
            self.folder.rename(aside)
            self._emit(Notice(f"{self.name}: what was in {self.folder} is kept in {aside}."))
        self._emit(Started(self.name, "checkout"))
        remove(temp := self.folder.with_name(f".{self.name}.draft"))
        git = Git.init(temp)
        self._take(git, repository)
        git("reset", "--quiet", "--hard", base)
        write_record(temp / ".git/babs.json", {"applied": asdict(Applied(base))})
        temp.rename(self.folder)

    def _take(self, git: Git, repository: Path) -> None:
        for lock in (git.folder / ".git").glob("shallow.lock"):
            lock.unlink()  # from a run that was killed
        try:
            git("fetch", "--quiet", "--no-tags", "--update-shallow", repository, "work")
        except GitError as error:
            remove(repository)
            message = f"the downloaded source was damaged, and has been thrown away ({error.complaint})"
            raise BabsError(Reason.DAMAGED_DOWNLOAD, message, "Run the command again.") from error

    def _move(self, old: Applied, new: Applied, force: bool, untouched: bool) -> None:
        git = self.git
        if any((self.folder / ".git" / name).exists() for name in ("rebase-merge", "rebase-apply", "MERGE_HEAD")):
            raise BabsError(
                Reason.LOCAL_WORK, f"git is in the middle of a rebase or merge in {self.folder}", "Finish it first."
            )
        head = git("rev-parse", "HEAD")
        # An ignored file counts too where the move would overwrite it.
        files = (
            git.tree_of(head) if untouched else worktree.snapshot(git, worktree.changed_paths(git, head, new.tip, "A"))
        )
        has_commits, has_edits = not git.is_ancestor(head, old.tip), files != git.tree_of(head)
        new_head, new_files = new.tip, git.tree_of(new.tip)
        if force and (has_commits or has_edits):
            branch = worktree.keep_on_branch(git, files)
            self._emit(Notice(f"{self.name}: your commits and edits are kept on the branch {branch} in {self.folder}."))
        elif has_commits or has_edits:
            if has_commits and not git.is_ancestor(old.tip, head):
                raise self._refusal("its history was rewritten below the last patch")
            try:
                new_head = replay_commits(git, old.tip, head, new.tip) if has_commits else new.tip
                new_files = replay(git, head, files, new_head)
            except GitError as error:
                raise self._refusal(
                    f"your work conflicts with the new source or patches in {error.complaint}"
                ) from error
            if not git.succeeds("diff-index", "--cached", "--quiet", "HEAD"):
                worktree.keep_on_branch(git, files)  # the move resets what is staged
        self.settle(new, new_head, files, new_files)

    def _refusal(self, reason: str) -> BabsError:
        return BabsError(
            Reason.LOCAL_WORK,
            f"{self.folder} was left as it is: {reason}",
            f"`babs apply-patches --force {shlex.quote(self.name)}` keeps your work on a branch and starts afresh.",
        )

    def _finish_move(self) -> None:
        record = read_record(self._record)
        if not (move := record.get("move")):
            return
        git = self.git
        for lock in (*(self.folder / ".git").glob("*.lock"), *(self.folder / ".git/refs").rglob("*.lock")):
            lock.unlink()
        moving = worktree.changed_paths(git, move["files"], move["new_files"])
        now = worktree.snapshot(git, moving)
        edited = set(moving).intersection(
            *(worktree.changed_paths(git, move[end], now, "AMT") for end in ("files", "new_files"))
        )
        if edited or git("rev-parse", "HEAD") not in (move["old_head"], move["head"]):
            branch = worktree.keep_on_branch(git, now)
            self._emit(Notice(f"{self.name}: an update was cut short. What was there is kept on the branch {branch}."))
        self._carry_out(record["applied"], move)

    def _carry_out(self, applied: Record, move: Record) -> None:
        worktree.rewrite(self.git, move["files"], move["new_files"])
        self.git("update-ref", "-m", "babs", "HEAD", move["head"])
        self.git("read-tree", "--reset", "HEAD")
        with contextlib.suppress(GitError):
            self.git("update-index", "-q", "--refresh")
        write_record(self._record, {"applied": applied})
