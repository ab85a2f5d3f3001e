"""Patch files and people's commits, applied as new commits without touching a checkout's files."""

import os
import re
import shlex

from rocmbuild.errors import BabsError, Reason
from rocmbuild.host.git import Git, GitError
from rocmbuild.model.patch import Patch

_APPLY = ("apply", "--cached", "--whitespace=nowarn")


def apply_patch(git: Git, parent: str, patch: Patch) -> str | None:
    """Returns the commit after `patch`: `parent` if it changes nothing, or None if the source already holds it."""
    from rocmbuild.checkout import diffs

    def kind_of(path: str) -> str:
        return git("cat-file", "--batch-check=%(objecttype)", stdin=os.fsencode(f"{parent}:{path}\n"))

    try:
        if not patch.content.strip() or not (files := diffs.parse(patch.content)):
            return parent
        texts = diffs.readings(files, kind_of)
    except diffs.Malformed as error:
        raise refusal(patch, git.folder.name, str(error)) from error
    # Otherwise git takes a hunk without context for one at the end of its file.
    has_context = any(line[:1] in (b" ", b"") for file in files for line in file.body)
    apply = _APPLY if has_context else (*_APPLY, "--unidiff-zero")
    with git.index_of(parent) as index:
        fitting = [text for text in texts if index.succeeds(*apply, "--check", stdin=text)] if texts[1:] else texts
        if fitting[1:]:
            raise refusal(patch, git.folder.name, "its paths fit the source in two ways; start them with a/ and b/")
        text = (fitting or texts)[0]
        try:
            index(*apply, stdin=text)
        except GitError as error:
            if any(index.succeeds(*_APPLY, "--reverse", "--check", stdin=each) for each in texts):
                return None
            needs_fuzz = index.succeeds(*_APPLY, "--check", "-C1", stdin=text)
            raise refusal(patch, git.folder.name, _failed_hunk(text, error.complaint), needs_fuzz) from error
        return git.commit(index("write-tree"), [parent], *_message_and_author(patch))


def replay(git: Git, old: str, new: str, onto: str) -> str:
    """Applies the change from `old` to `new` to `onto`, and returns the tree. Raises GitError on a conflict."""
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


def _message_and_author(patch: Patch) -> tuple[str, dict[str, str]]:
    """Returns the commit message and git's variables for the author, from the headers if the patch is a mail."""
    import email.policy
    import email.utils

    text = patch.description.decode(errors="replace").replace("\0", "")
    mail = email.message_from_string(text, policy=email.policy.default)
    subject = re.sub(r"^\[PATCH[^]]*\] *", "", str(mail["Subject"] or os.fsdecode(patch.path.stem)))
    name, address = email.utils.parseaddr(str(mail["From"] or ""))
    message = subject + "\n\n" + text.partition("\n\n")[2]
    # git gets them as UTF-8, whatever the locale.
    message, name, address = (os.fsdecode(each.encode(errors="replace")) for each in (message, name, address))
    return message, {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": address} if name else {}


def _failed_hunk(text: bytes, complaint: str) -> str:
    if not (failed := re.search(r"patch failed: (.+):(\d+)$", complaint, re.MULTILINE)):
        return complaint.splitlines()[-1].removeprefix("error: ")
    of_file = text.decode(errors="replace").partition(f"+++ b/{failed[1]}\t")[2].partition("\n+++ ")[0]
    hunks = re.findall(r"^@@ -(\d+).*? @@", of_file, re.MULTILINE)
    number = hunks.index(failed[2]) + 1 if failed[2] in hunks else 1
    return f"hunk {number} of {failed[1]}, at line {failed[2]}, does not match the source"


def refusal(patch: Patch, name: str, reason: str, needs_fuzz: bool = False) -> BabsError:
    mend = f"Mend the file, or make its change in src_projects/{name}"
    if needs_fuzz:
        command = f"patch -p1 --no-backup-if-mismatch <{shlex.quote(str(patch.path))}"
        mend = f"Only its context is out of date. Run `{command}` in src_projects/{name}, check the result"
    return BabsError(
        Reason.PATCH_DOES_NOT_APPLY,
        f"{patch.path} does not apply: {reason}",
        f"{mend}, and `babs save-patches {name}` refreshes it. "
        f"An empty patches/{name}/{patch.path.name} switches it off.",
    )
