"""git, set up so that the user's hooks, signing and line-ending rules cannot change a source."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocmbuild.errors import BabsError, Reason, disk_full

_SETTINGS = "core.hooksPath=/dev/null core.autocrlf=false core.fsmonitor=false commit.gpgSign=false gc.auto=0"
COMMAND = ["git", *(word for setting in [*_SETTINGS.split(), "maintenance.auto=false"] for word in ("-c", setting))]
# A fixed identity and date: the host may have no identity, and equal trees give equal commits.
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in {"NAME": "babs", "EMAIL": "babs@localhost", "DATE": "946684800 +0000"}.items()
}
ENV = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1", "GIT_LITERAL_PATHSPECS": "1", **IDENTITY}
_EDITOR_FILES = "*~\n.*.sw?\n.#*\n\\#*#\n/.cache/\n/.idea/\n/.vscode/\n__pycache__/\n*.rej\n*.orig\n"


class GitError(BabsError):
    def __init__(self, folder: Path, verb: str, complaint: str) -> None:
        super().__init__(Reason.GIT_FAILED, f"git {verb} failed in {folder}: {complaint}")
        self.complaint = complaint


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def init(cls, folder: Path) -> "Git":
        (folder / ".git/info").mkdir(parents=True, exist_ok=True)
        git = cls(folder)
        git("init", "--quiet", "--template=", "--initial-branch=work")
        git("config", "core.autocrlf", "false")
        (folder / ".git/info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
        (folder / ".git/info/exclude").write_text(_EDITOR_FILES)
        return git

    def __call__(self, *arguments: str | Path, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*arguments, stdin=stdin)).removesuffix("\n")

    def raw(self, *arguments: str | Path, stdin: bytes = b"") -> bytes:
        import git

        with os.fdopen(os.memfd_create("stdin"), "w+b") as given:
            given.write(stdin)
            given.seek(0)
            status, output, complaint = git.Git(self.folder).execute(
                [*COMMAND, *map(str, arguments)],
                istream=given,
                env={**ENV, "GIT_CEILING_DIRECTORIES": str(self.folder.parent), **self.env},
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        if status and ("No space left" in complaint or "Out of diskspace" in complaint):
            raise disk_full(f"git could not write in {self.folder}")
        if status:
            raise GitError(self.folder, str(arguments[0]), complaint.strip())
        return bytes(output)

    def succeeds(self, *arguments: str | Path, stdin: bytes = b"") -> bool:
        try:
            self.raw(*arguments, stdin=stdin)
        except GitError:
            return False
        return True

    def paths(self, verb: str, *arguments: str) -> list[str]:
        return self(verb, "-z", *arguments).split("\0")[:-1]

    def tree_of(self, commit: str) -> str:
        return self("rev-parse", f"{commit}^{{tree}}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return older == newer or self.succeeds("merge-base", "--is-ancestor", older, newer)

    def commit(self, tree: str, parents: list[str], message: str, author: Mapping[str, str] | None = None) -> str:
        options = [word for parent in parents for word in ("-p", parent)]
        git = replace(self, env={**self.env, **(author or {})})
        return git("commit-tree", tree, *options, stdin=os.fsencode(message.strip() + "\n"))

    @contextlib.contextmanager
    def index_of(self, tree: str) -> Iterator["Git"]:
        """git with an index of its own, so that the user's stays as it is."""
        with tempfile.TemporaryDirectory(dir=self.folder / ".git", prefix="babs-") as scratch:
            git = replace(self, env={"GIT_INDEX_FILE": f"{scratch}/index"})
            git("read-tree", tree)
            yield git


def nul_separated(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
