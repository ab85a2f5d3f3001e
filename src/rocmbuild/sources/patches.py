"""Patch files and people's commits, applied as new commits without touching a checkout's files."""

import codecs
import email
import email.policy
import email.utils
import os
import re
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.errors import BabsError, Reason
from rocmbuild.records import digest
from rocmbuild.sources.git import Git, GitError


@dataclass(frozen=True)
class Patch:
    path: Path
    content: bytes

    @classmethod
    def read(cls, path: Path) -> "Patch":
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
        # git ends its own lines with LF even in a patch for CRLF files, so a CR there came from an editor.
        if re.search(rb"^\+\+\+ .*\r$", content, re.MULTILINE):
            content = content.replace(b"\r\n", b"\n")
        return cls(path, content if content.endswith(b"\n") else content + b"\n")

    @property
    def digest(self) -> str:
        return digest(self.content.hex())


def apply_patch(git: Git, parent: str, patch: Patch) -> str:
    """The commit after `patch`; `parent` itself if the patch is empty or the source already holds it."""
    if not patch.content.strip():
        return parent
    with git.index_of(parent) as index:
        try:
            index("apply", "--cached", "--whitespace=nowarn", stdin=patch.content)
        except GitError as error:
            if index.succeeds("apply", "--cached", "--reverse", "--check", stdin=patch.content):
                return parent
            raise _failure(patch, error.complaint, git.folder.name) from error
        return git.commit(index("write-tree"), [parent], *_description(patch))


def replay(git: Git, old: str, new: str, onto: str) -> str:
    """The tree that results from making the change from `old` to `new` on `onto`. Raises GitError on a conflict."""
    change = git.raw("diff-tree", "-p", "--binary", "--full-index", "--no-renames", old, new)
    with git.index_of(onto) as index:
        if change and not index.succeeds("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=change):
            conflicts = sorted({line.partition("\t")[2] for line in index.paths("ls-files", "--unmerged")})
            index("read-tree", onto)
            if conflicts or not index.succeeds("apply", "--cached", "--reverse", "--check", stdin=change):
                paths = conflicts or git.paths("diff-tree", "-r", "--name-only", old, new)
                raise GitError(git.folder, "apply", ", ".join(paths))
        return index("write-tree")


def replay_commits(git: Git, old_base: str, head: str, onto: str) -> str:
    """Rebases `old_base..head`, and drops the commits that `onto` already holds."""
    previous = old_base
    for commit in git("rev-list", "--reverse", "--first-parent", f"{old_base}..{head}").split():
        tree = replay(git, previous, commit, onto)
        if tree != git.tree_of(onto):
            *author, message = git(
                "log", "-1", "--no-show-signature", "--format=%an%x00%ae%x00%aI%x00%B", commit
            ).split("\0")
            names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
            onto = git.commit(tree, [onto], message, dict(zip(names, author, strict=True)))
        previous = commit
    return onto


def _description(patch: Patch) -> tuple[str, dict[str, str]]:
    """The message and author, where the patch is a mail."""
    header = re.split(rb"^(?:---|diff )", patch.content, maxsplit=1, flags=re.MULTILINE)[0]
    mail = email.message_from_string(header.decode(errors="replace"), policy=email.policy.default)
    subject = re.sub(r"^\[PATCH[^]]*\] *", "", str(mail["Subject"] or os.fsdecode(patch.path.stem)))
    name, address = email.utils.parseaddr(str(mail["From"] or ""))
    author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": address} if name else {}
    return f"{subject}\n\n{header.decode(errors='replace').partition(chr(10) * 2)[2]}", author


def _failure(patch: Patch, complaint: str, name: str) -> BabsError:
    detail = complaint.splitlines()[-1].removeprefix("error: ")
    if failed := re.search(r"patch failed: (.+):(\d+)$", complaint, re.MULTILINE):
        text = patch.content.decode(errors="replace").partition(f"+++ b/{failed[1]}")[2]
        hunks = re.findall(r"^@@ -(\d+).*? @@", text.partition("\n+++ ")[0], re.MULTILINE)
        number = hunks.index(failed[2]) + 1 if failed[2] in hunks else 1
        detail = f"hunk {number} of {failed[1]}, at line {failed[2]}, does not match the source"
    return BabsError(
        Reason.PATCH_DOES_NOT_APPLY,
        f"{patch.path} does not apply: {detail}",
        f"Update the patch for the pinned source in src_projects/{name}, "
        f"or switch it off with an empty patches/{name}/{patch.path.name}.",
    )
