"""builddir/NAME: who owns it, what state the last build left it in, and people's edits in its copy of the source."""

import contextlib
import os
import shlex
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rocmbuild import migrate
from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.events import Emit, Notice
from rocmbuild.records import Record, read_record, write_record
from rocmbuild.store.tree import Tree, copy_entry, remove, scan
from rocmbuild.workspace.backups import new_backup_folder


class BuildFolder:
    """Its state.json holds:

    setup       the configure key of what is laid out
    source      the id of the source, once that is copied and prepared
    unfinished  the step that failed or was interrupted
    running     whether a step, or someone in `babs shell`, may have written after the state was
    modified    whether a step has changed files of the source
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._state_file = root / "state.json"
        self._files_file = root / "source.json"

    def state(self) -> Record:
        return read_record(self._state_file)

    def update(self, **changes: str | bool) -> None:
        write_record(self._state_file, {"setup": "", **self.state(), **changes})

    def copied_files(self) -> Tree:
        """Returns the source's files as they were last copied here."""
        return dict(read_record(self._files_file).get("files", {}))

    def record_copied(self, files: Tree) -> None:
        write_record(self._files_file, {"files": files})

    def is_ours(self) -> bool:
        return "setup" in self.state() or migrate.has_only_checks(self.root)

    def claim(self) -> None:
        if self.is_ours():
            return
        is_free = not os.path.lexists(self.root) or (
            self.root.is_dir() and all(path.name.startswith(".state.json.") for path in self.root.iterdir())
        )
        if not is_free:
            raise BabsError(Reason.FILE_EXISTS, f"{self.root} was not made by babs", "Move it away.")
        self.update()

    def empty(self) -> None:
        write_record(self._state_file, {"setup": ""})  # first, so that a half-emptied folder is never trusted
        for path in self.root.iterdir():
            if path != self._state_file:
                remove(path)

    def delete(self) -> None:
        self.empty()
        self._state_file.unlink()
        if not self.root.is_symlink():
            self.root.rmdir()

    def protect_edits(self, locate: Callable[[str], Path], saved: Path, force: bool, emit: Emit) -> None:
        """Refuses edits in the copy of the source, where gdb and ninja point. With `force`, moves them to `saved`.

        `locate` gives the original of a file.
        """
        if not (edits := self._edits(locate)):
            return
        copy = self.root / "source"
        # After a kill, or `babs shell`, the changes may be the build's own.
        if not force and not self.state().get("running"):
            original = locate(edits[0])
            advice = "Or add --force, which keeps the edits in a folder that it names."
            if original.parent.is_dir():
                command = shlex.join(["cp", f"{copy}/{edits[0]}", str(original)])
                advice = f"Make the edit in the original: {command}\n{advice}"
            raise BabsError(
                Reason.LOCAL_WORK,
                f"{copy} is a copy that builds overwrite, and has edits in {truncate_list(list(edits))}",
                advice,
            )
        folder = self.new_folder_in(saved)
        for path, entry in scan(copy, edits).items():
            copy_entry(copy / path, folder / path, entry)
        self.update(setup="")
        emit(self.saved_notice(folder))

    def new_folder_in(self, saved: Path) -> Path:
        return new_backup_folder(saved, f"{self.root.name}-")

    def saved_notice(self, folder: Path) -> Notice:
        return Notice(f"{self.root}/source is only a copy. Its changed files are not built, and are kept in {folder}.")

    def _edits(self, locate: Callable[[str], Path]) -> list[str]:
        """The files that changed after the last step, and are like neither the old source nor the new."""
        copy = self.root / "source"
        if not (copy.is_dir() and self.is_ours() and self._state_file.exists()):
            return []
        since, now = self._state_file.stat().st_mtime_ns, time.time_ns()
        touched = [path for path, mtime in modification_times(copy) if since < mtime <= now]
        if not touched:
            return []
        old, running = self.copied_files(), self.state().get("running")
        return sorted(
            path
            for path, entry in scan(copy, touched).items()
            if entry != old.get(path)
            and (path in old or not (running or _is_litter(path)))
            and entry not in scan((original := locate(path)).parent, [original.name]).values()
        )


def _is_litter(path: str) -> bool:
    """Whether it is a file that an editor or language server leaves beside one that was only read."""
    return path.endswith(("~", "#")) or any(part.startswith((".", "__pycache__")) for part in path.split("/"))


class StartOver(Exception):
    """The folder's contents cannot be trusted, so the build has to start again in an empty one."""


def modification_times(root: Path) -> Iterator[tuple[str, int]]:
    """Yields the relative path and the modification time of each file under `root`."""
    unread, skipped = [str(root)], len(str(root)) + 1
    while unread:
        with contextlib.suppress(OSError), os.scandir(unread.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    unread.append(entry.path)
                else:
                    yield entry.path[skipped:], entry.stat(follow_symlinks=False).st_mtime_ns
