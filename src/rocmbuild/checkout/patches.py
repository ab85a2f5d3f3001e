"""Patch files and people's commits, applied as new commits without touching a checkout's files."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.host.git import Git, GitError
from rocmbuild.model.patch import Patch

if TYPE_CHECKING:
    from rocmbuild.checkout.diffs import FileDiff

_APPLY = ("apply", "--cached", "--whitespace=nowarn")
_UNDO = (*_APPLY, "--reverse", "--check")
_MISFITS = {
    "does not exist in index": "needs a file that the source lacks",
    "already exists in index": "adds a file that the source already has",
    "does not apply": "does not match the source",
}


def apply_patch(git: Git, parent: str, patch: Patch, note: Callable[[str], None] = lambda text: None) -> str | None:
    """Returns the commit after `patch`: `parent` if it changes nothing, or None if the source already holds it.

    `note` is told if the patch is applied in another folder than it names, or only in part.
    """
    from rocmbuild.checkout import diffs

    try:
        if not patch.content.strip() or not (files := diffs.parse(patch.content)):
            return parent
        apply = _command_for(files)
        with git.index_of(parent) as index:
            text, remark = _reading(index, parent, files, apply)
            try:
                index(*apply, stdin=text)
            except GitError as error:
                if index.succeeds(*_UNDO, stdin=text):
                    return None
                is_moved = not text.endswith(files[-1].text(*files[-1].paths))  # then `patch -p1` is no help
                needs_fuzz = not is_moved and index.succeeds(*_APPLY, "--check", "-C1", stdin=text)
                misfits = [f"{name} {why}" for _, name, why in _apply_parts(index, text) if why]
                reason = truncate_list(misfits, 20) or error.complaint
                raise refusal(patch, git.folder.name, reason, needs_fuzz, is_partial=True) from error
            if remark:
                note(f"{patch.path.name} {remark}")
            return git.commit(index("write-tree"), [parent], *_message_and_author(patch))
    except diffs.Malformed as error:
        raise refusal(patch, git.folder.name, str(error)) from error


def _command_for(files: list["FileDiff"]) -> tuple[str, ...]:
    """Without `--unidiff-zero`, git takes a hunk without context for one at the end of its file."""
    has_context = any(line[:1] in (b" ", b"") for file in files for line in file.body)
    return _APPLY if has_context else (*_APPLY, "--unidiff-zero")


def _apply_parts(index: Git, text: bytes) -> Iterator[tuple[str, str, str]]:
    """Applies each part that fits. Yields every part's file and name, and why it does not fit, if it does not."""
    from rocmbuild.checkout import diffs

    apply = _command_for(files := diffs.parse(text))
    for file in files:
        for name, part in file.parts():
            why = ""
            try:
                index(*apply, stdin=part)
            except GitError as error:
                plain = (words for said, words in _MISFITS.items() if said in error.complaint)
                why = next(plain, f"fails: {error.complaint.splitlines()[-1].removeprefix('error: ')}")
            yield os.fsdecode(file.paths[1]), name, why


def salvage(git: Git, parent: str, patch: Patch, files: str) -> tuple[str, list[tuple[str, str]]]:
    """Adds the parts of a failed patch that fit `parent` to the tree `files`, which has the user's edits.

    Returns the new tree, and the file and name of each part that it lacks. Raises Malformed.
    """
    from rocmbuild.checkout import diffs

    lacking, before, parsed = [], git.tree_of(parent), diffs.parse(patch.content)
    with git.index_of(parent) as index:
        for path, name, why in _apply_parts(index, _reading(index, parent, parsed, _command_for(parsed))[0]):
            after = index("write-tree")
            try:
                files = replay(git, before, after, files)
            except GitError:
                why = "conflicts with the user's edit"
            if why:
                lacking.append((path, name))
            before = after
    return files, lacking


def _reading(index: Git, parent: str, files: list["FileDiff"], apply: tuple[str, ...]) -> tuple[bytes, str]:
    """Returns the one reading of the paths that fits the source, or else the likeliest, with a remark for the user."""
    from rocmbuild.checkout import diffs, rerooting

    def kind_of(path: str) -> str:
        return index("cat-file", "--batch-check=%(objecttype)", stdin=os.fsencode(f"{parent}:{path}\n"))

    def passing(check: tuple[str, ...], texts: Iterable[bytes]) -> list[bytes]:
        return [text for text in texts if index.succeeds(*check, "--check", stdin=text)]

    if own_part := rerooting.from_monorepo(files, index.folder.name, kind_of):
        return own_part
    try:
        texts, doubt = diffs.readings(files, kind_of), None
    except diffs.Malformed as error:
        texts, doubt = [], error
    if (fitting := passing(apply, texts))[1:]:
        raise diffs.Malformed("its paths fit the source in two ways; start them with a/ and b/")
    if fitting := fitting or passing(_UNDO, texts):
        return fitting[0], ""
    places = dict(rerooting.from_other_folders(files, set(index.raw("ls-files", "-z").split(b"\0"))))
    if (fitting := list(dict.fromkeys(passing(apply, places) + passing(_UNDO, places))))[1:]:
        ways = truncate_list([places[text] for text in fitting])
        raise diffs.Malformed(f"it fits the source in several ways ({ways}); start its paths at the source's top")
    if fitting:
        return fitting[0], f"fits the source {places[fitting[0]]}"
    if len(places) == 1:
        return next(iter(places)), ""
    if doubt:
        raise doubt
    return texts[0], ""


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


def refusal(patch: Patch, name: str, reason: str, needs_fuzz: bool = False, is_partial: bool = False) -> BabsError:
    mend = f"Mend the file, or make {'those changes' if is_partial else 'its change'} by hand in src_projects/{name}"
    if needs_fuzz:
        command = f"patch -p1 --no-backup-if-mismatch <{shlex.quote(str(patch.path))}"
        mend = f"Only its context is out of date. Run `{command}` in src_projects/{name}, check the result"
    return BabsError(
        Reason.PATCH_DOES_NOT_APPLY,
        f"{patch.path} does not apply: {reason}",
        f"None of it is applied. {mend}, and `babs save-patches {name}` refreshes it"
        f"{', keeping the parts that fit' if is_partial else ''}. "
        f"An empty patches/{name}/{patch.path.name} switches it off.",
    )
