"""The git origin."""

import re
from pathlib import Path

from rocmbuild.errors import BabsError, Reason, nearest
from rocmbuild.host.process import output_of
from rocmbuild.model.source import Source
from rocmbuild.sources.archives import commit_folder
from rocmbuild.sources.git import COMMAND, ENV, Git, GitError
from rocmbuild.sources.transfer import Transfer, complaint_in
from rocmbuild.store.tree import remove
from rocmbuild.workspace.paths import Workspace

_GIVE_UP_ON_STALL = {"GIT_HTTP_LOW_SPEED_LIMIT": "100", "GIT_HTTP_LOW_SPEED_TIME": "120"}


def is_local(url: str) -> bool:
    return url.startswith("file://") or ":" not in url.partition("/")[0]


def locate(url: str, workspace: Workspace) -> str:
    """The address that git would really use, after the user's `insteadOf` rules."""
    if not is_local(url):
        url = output_of("git", "-C", "/", "ls-remote", "--get-url", url) or url
    return str(workspace.resolve(url)) if is_local(url) and not url.startswith("file://") else url


def fetch(source: Source, url: str, git: Git, transfer: Transfer, only_local: bool) -> tuple[str, bool]:
    """Fetches into an empty repository. Returns the commit, and whether the ref can move."""
    ref = source.ref or "HEAD"
    env = {**ENV, **_GIVE_UP_ON_STALL}
    if only_local or is_local(url):  # git refuses local submodules unless told
        env["GIT_ALLOW_PROTOCOL"] = "file" if only_local else "file:git:http:https:ssh"

    def download(*arguments: str) -> str | None:
        return transfer.run([*COMMAND, *arguments], git.folder, env)

    # The recipe's own URL, because relative submodule URLs start from it.
    git("remote", "add", "origin", url if is_local(source.git or "") else source.git or "")
    partial = ["--filter=blob:none"] if source.only else []
    said = download("fetch", "--progress", "--no-tags", "--depth=1", *partial, "origin", ref)
    found = "FETCH_HEAD"
    if said and (re.fullmatch(r"[0-9a-f]{7,40}", ref) or "dumb http" in said):
        # Only a whole history answers to a short commit id, and some servers give nothing less.
        said = download("fetch", "--progress", "--tags", "origin") or ""
        found = next((name for name in (ref, f"origin/{ref}") if git.succeeds("cat-file", "-e", name)), "")
        said = said or (None if found else "couldn't find remote ref")
    if said:
        raise _refusal(git, url, ref, said)
    commit = git("rev-parse", f"{found}^{{commit}}")
    is_fixed = commit.startswith(ref) or f"\ttag '{ref}'" in (git.folder / ".git/FETCH_HEAD").read_text(
        errors="replace"
    )

    if source.only:
        git("sparse-checkout", "set", "--no-cone", *(f"/{folder}/" for folder in source.only))
    if source.only or source.submodules:
        said = download("checkout", "--quiet", "--detach", commit)
        if source.submodules and not said:
            said = download("submodule", "update", "--init", "--recursive", "--depth=1", "--progress", "--jobs=4")
        if said:
            raise BabsError(Reason.FETCH_FAILED, f"{url}: {complaint_in(said)}", f"The whole log is {transfer.log}.")
        # One commit of what is on disk, so that patches and edits reach into submodules like anywhere else.
        remove(git.folder / ".git")
        commit = commit_folder(git.folder, Git.init(git.folder), f"{source.git} at {ref} ({commit})")
    return commit, not is_fixed


def _refusal(git: Git, url: str, ref: str, said: str) -> BabsError:
    if "couldn't find remote ref" not in said and "not our ref" not in said:
        return BabsError(Reason.NO_REPOSITORY, f"cannot fetch {url}: {complaint_in(said)}", "Check `source.git`.")
    try:
        refs = [
            line.split("/", 2)[2] for line in git("ls-remote", "--refs", "--tags", "--heads", "origin").splitlines()
        ]
    except GitError:
        refs = []
    return BabsError(Reason.NO_REF, f"{url} has no tag, branch or commit '{ref}'", nearest(ref, refs))


def keep_only(git: Git, commit: str) -> Path:
    """Reduces a repository to a bare one that offers `commit`."""
    git("update-ref", "refs/heads/work", commit)
    git("symbolic-ref", "HEAD", "refs/heads/work")
    git("config", "core.bare", "true")
    return git.folder / ".git"
