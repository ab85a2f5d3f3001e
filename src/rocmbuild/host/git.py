"""Runs git in such a way that the user's settings and environment cannot change a source."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rocmbuild.errors import BabsError, Reason, disk_full

if TYPE_CHECKING:
    from git import Repo

BRANCH = "work"  # the one branch that babs moves
# These hold even where the user's settings are read, as they must be for a download.
_SETTINGS = """
    core.hooksPath=/dev/null core.fsmonitor=false gc.auto=0 maintenance.auto=false commit.gpgSign=false
    core.autocrlf=false core.eol=lf core.symlinks=true core.attributesFile=/dev/null apply.ignoreWhitespace=no
    submodule.recurse=false submodule.active=. safe.bareRepository=all
"""
COMMAND = ["git", *(word for setting in _SETTINGS.split() for word in ("-c", setting))]
# A fixed identity and date: the host may have no identity, and equal trees give equal commits.
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in {"NAME": "babs", "EMAIL": "babs@localhost", "DATE": "946684800 +0000"}.items()
}
_ENV = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_DEFAULT_REF_FORMAT": "files",
    **_IDENTITY,
}
_NO_USER_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_ALLOW_PROTOCOL": "file",
}
EDITOR_FILES = ["*~", ".*.sw?", ".#*", "\\#*#", ".cache/", ".idea/", ".vscode/", "__pycache__/", "*.rej", "*.orig"]
EDITOR_FILES += ["compile_commands.json", ".clangd", ".ccls-cache/"]


class GitError(BabsError):
    def __init__(self, folder: Path, verb: str, complaint: str) -> None:
        super().__init__(Reason.GIT_FAILED, f"git {verb} failed in {folder}: {complaint}")
        self.complaint = complaint


def leave_outer_repository() -> None:
    """Clears the variables that git sets for hooks and `rebase --exec`. Every git that babs runs would obey them."""
    for name in (
        "DIR",
        "WORK_TREE",
        "INDEX_FILE",
        "COMMON_DIR",
        "OBJECT_DIRECTORY",
        "NAMESPACE",
        "PREFIX",
        "DIFF_OPTS",
    ):
        os.environ.pop(f"GIT_{name}", None)


def environment() -> dict[str, str]:
    return os.environ | _ENV


def hash_of(commit: str) -> str:
    """Returns the object format of the repository that has this commit."""
    return "sha256" if len(commit) == 64 else "sha1"


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    reads_user_settings: bool = False

    @classmethod
    def init(cls, folder: Path, object_format: str = "sha1") -> "Git":
        (folder / ".git/info").mkdir(parents=True, exist_ok=True)
        git = cls(folder)
        git("init", "--quiet", "--template=", f"--initial-branch={BRANCH}", f"--object-format={object_format}")
        with git.repo() as repo, repo.config_writer() as config:  # so that the user's own git agrees
            config.set_value("core", "autocrlf", "false").set_value("core", "symlinks", "true")
        (folder / ".git/info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
        (folder / ".git/info/exclude").write_text("\n".join([*EDITOR_FILES, ""]))
        return git

    def __call__(self, *arguments: str | Path, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*arguments, stdin=stdin)).removesuffix("\n")

    def raw(self, *arguments: str | Path, stdin: bytes = b"") -> bytes:
        env = environment() | ({} if self.reads_user_settings else _NO_USER_SETTINGS)
        env |= {"GIT_CEILING_DIRECTORIES": str(self.folder.parent), **self.env}
        command = [*COMMAND, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=env, input=stdin, capture_output=True, check=False)
        if not done.returncode:
            return done.stdout
        complaint = done.stderr.decode(errors="replace").strip()
        if "safe.directory" in complaint and not self.reads_user_settings:
            return replace(self, reads_user_settings=True).raw(*arguments, stdin=stdin)
        if "No space left" in complaint or "Out of diskspace" in complaint:
            raise disk_full(f"git could not write in {self.folder}")
        raise GitError(self.folder, str(arguments[0]), complaint)

    def repo(self) -> "Repo":
        """Opens GitPython's Repo, for settings and remotes. It cannot read SHA-256 objects or references."""
        from git import Repo

        return Repo(self.folder)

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

    def head(self) -> tuple[str, str]:
        """Returns the branch (empty if HEAD is detached) and the commit. This usually starts no process."""
        head = os.fsdecode((self.folder / ".git/HEAD").read_bytes()).strip()
        if not head.startswith("ref: "):
            return "", head
        with contextlib.suppress(OSError):
            return head.removeprefix("ref: refs/heads/"), (self.folder / ".git" / head[5:]).read_text().strip()
        return self("branch", "--show-current"), self("rev-parse", "HEAD")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return older == newer or self.succeeds("merge-base", "--is-ancestor", older, newer)

    def commit(self, tree: str, parents: list[str], message: str, author: Mapping[str, str] | None = None) -> str:
        options = [word for parent in parents for word in ("-p", parent)]
        git = replace(self, env={**self.env, **(author or {})})
        return git("commit-tree", tree, *options, stdin=os.fsencode(message.strip() + "\n"))

    @contextlib.contextmanager
    def index_of(self, tree: str) -> Iterator["Git"]:
        """Yields a Git with a temporary index that holds `tree`, so that the user's index stays as it is."""
        with tempfile.TemporaryDirectory(dir=self.folder / ".git", prefix="babs-") as scratch:
            git = replace(self, env={"GIT_INDEX_FILE": f"{scratch}/index"})
            git("read-tree", tree)
            yield git


def nul_separated(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
