"""Gives a checkout upstream's history, for `git log`, `git blame` and `git bisect`."""

import contextlib

from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Finished, Started
from rocmbuild.host.git import GitError
from rocmbuild.model.node import Node
from rocmbuild.sources.checkouts import Checkouts
from rocmbuild.sources.origins.repository import Repository
from rocmbuild.sources.transfer import complaint_in


def add_history(checkouts: Checkouts, node: Node) -> None:
    """Fetches every branch and tag in full, into a checkout. The user's own remotes and tags stay as they are."""
    fetcher, source, git = checkouts.fetcher, node.source, checkouts.of(node).git
    if not (source and source.git and (fetched := fetcher.fetched(node.name, source))):
        why = "is taken ready-made" if node.ready_made else "names no git repository"
        raise BabsError(Reason.NO_REPOSITORY, f"it {why}, so it has no history")
    upstream = Repository(source, fetcher.workspace, only_local := "git" not in fetcher.settings.origins)
    if only_local and not upstream.is_local:
        raise BabsError(Reason.DOWNLOAD_FAILED, "only git has its history, and `origins` leaves git out")
    fetcher.emit(Started(node.name, "fetch"))
    with git.repo() as repo:
        remote = next((each for each in repo.remotes if each.url == upstream.address), None)
        free = (name for name in ("origin", "upstream", f"upstream{len(repo.remotes)}") if name not in repo.remotes)
        name = (remote or repo.create_remote(next(free), upstream.address)).name
    fetch = ("fetch", "--progress", "--tags", f"--depth={2**31 - 1}", name)
    if failure := upstream.run(git.folder, fetcher.transfer(node.name), *fetch):
        raise BabsError(Reason.FETCH_FAILED, f"cannot fetch {source.address}: {complaint_in(failure)}")
    with contextlib.suppress(GitError):  # an archive may be of no tag
        theirs = git("rev-parse", "--verify", f"{fetched.provenance.get('commit', source.ref)}^{{commit}}")
        # The source of an archive, of some folders, or with submodules is one commit of babs's own, with no parent.
        if theirs != fetched.commit:
            git("replace", "--force", "--graft", fetched.commit, theirs)
    fetcher.emit(Finished(node.name, "history fetched"))
