"""A fetched source in the store: a bare repository that offers one commit."""

import re
import shutil
from pathlib import Path

from rocmbuild.cache.downloads import bare_config
from rocmbuild.host.git import BRANCH, Git, GitError
from rocmbuild.model.source import Source, public_url
from rocmbuild.records import write_whole
from rocmbuild.sources.origins.repository import SUBMODULES_CHECKED
from rocmbuild.store.artifacts import Store, publish


def keep(store: Store, repository: Path, commit: str) -> None:
    """Moves a .git folder into the store, without anything that names where it came from."""
    _bare(repository)("update-ref", f"refs/heads/{BRANCH}", commit)
    (repository / "HEAD").write_text(f"ref: refs/heads/{BRANCH}\n")
    _forget_remote(repository, commit)
    publish(repository, store.repository(commit))


def upstream_commit(store: Store, commit: str, source: Source) -> str:
    """Upstream's own commit, where the stored one was made of some folders or of submodules."""
    is_flat = source.only or source.submodules
    found = re.search(r" \(([0-9a-f]+)\)$", _message(store, commit), re.MULTILINE) if is_flat else None
    return found[1] if found else commit


def reviewed(store: Store, commit: str, source: Source) -> str | None:
    """A commit from git that an earlier babs may have stored: None if it lacks a submodule, else without a token."""
    repository, url = store.repository(commit), source.git or ""
    if not repository.exists():
        return None
    if not source.submodules and public_url(url) == url:
        return commit
    try:
        git, message = _bare(repository), _message(store, commit)
        if source.submodules and SUBMODULES_CHECKED not in message and _lacks_submodule(git, commit):
            return None
    except GitError:
        return None
    _forget_remote(repository, commit)
    if public_url(url) == url or not message.startswith(url):
        return commit
    with store.scratch() as scratch:
        copy = Path(shutil.copytree(repository, scratch / "copy"))
        clean = _bare(copy).commit(git.tree_of(commit), [], message.replace(url, public_url(url)))
        _bare(copy)("update-ref", f"refs/heads/{BRANCH}", clean)
        shutil.rmtree(copy / "logs", ignore_errors=True)
        (copy / "objects" / commit[:2] / commit[2:]).unlink(missing_ok=True)
        keep(store, copy, clean)
    return clean


def _lacks_submodule(git: Git, commit: str) -> bool:
    files = git.paths("ls-tree", "-r", "--name-only", commit)
    folders = set(git.paths("ls-tree", "-r", "-d", "--name-only", commit))
    for listing in (Path(path) for path in files if path.rpartition("/")[2] == ".gitmodules"):
        for setting in git.paths("config", f"--blob={commit}:{listing}", "--list"):
            key, _, value = setting.partition("\n")
            if key.endswith(".path") and str(listing.parent / value) not in folders:
                return True
    return False


def _forget_remote(repository: Path, commit: str) -> None:
    write_whole(repository / "config", bare_config(commit).encode())
    (repository / "FETCH_HEAD").unlink(missing_ok=True)


def _message(store: Store, commit: str) -> str:
    return _bare(store.repository(commit))("cat-file", "commit", commit).partition("\n\n")[2]


def _bare(repository: Path) -> Git:
    return Git(repository, {"GIT_DIR": str(repository)})
