"""A fetched source in the store: a bare repository that offers one commit."""

import os
from pathlib import Path

from rocmbuild.host.git import BRANCH, Git
from rocmbuild.records import write_whole
from rocmbuild.store.artifacts import Store, publish


def keep(store: Store, repository: Path, commit: str) -> None:
    """Moves a .git folder into the store, without anything that names where it came from."""
    bare(repository)("update-ref", f"refs/heads/{BRANCH}", commit)
    (repository / "HEAD").write_text(f"ref: refs/heads/{BRANCH}\n")
    write_config(repository, commit)
    publish(repository, store.repository(commit))


def write_config(repository: Path, commit: str) -> None:
    """Replaces all of a repository's settings. The length of the commit's id gives its object format."""
    sha256 = "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n" if len(commit) == 64 else ""
    write_whole(repository / "config", f"[core]\nbare = true\n{sha256}".encode())
    (repository / "FETCH_HEAD").unlink(missing_ok=True)


def tree_id(store: Store, commit: str, only: list[str]) -> str:
    """Returns git's tree id of the files that a build sees; with `only`, of the deepest folder that holds them."""
    with store.scratch() as scratch:
        git = bare(store.repository(commit), GIT_INDEX_FILE=f"{scratch}/index")
        entries = git.raw("ls-tree", "-r", "-z", commit, "--", *only).split(b"\0")[:-1]
        # A submodule that was not fetched has no files, and an archive does not list it.
        files = b"".join(entry + b"\0" for entry in entries if not entry.startswith(b"160000"))
        git("update-index", "-z", "--index-info", stdin=files)
        folder = os.path.commonpath(only or ["."]) if files else ""
        return git("rev-parse", f"{git('write-tree')}:{folder}")


def unpacked(store: Store, commit: str) -> Path:
    """Returns a folder with the commit's files, for sources that get no checkout."""
    folder = store.root / "unpacked" / commit
    if not folder.exists():
        with store.temp_for(folder) as temp:
            git = bare(store.repository(commit), GIT_WORK_TREE=str(temp), GIT_INDEX_FILE=f"{temp}.index")
            git("read-tree", "--reset", "-u", commit)
    return folder


def bare(repository: Path, **env: str) -> Git:
    return Git(repository, {"GIT_DIR": str(repository), **env})
