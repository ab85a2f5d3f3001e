"""Gives a checkout upstream's history, for `git log`, `git blame` and `git bisect`."""

import contextlib

from rocmbuild.checkout.checkout import Checkout
from rocmbuild.host.git import GitError
from rocmbuild.sources.origins.repository import Upstream


def add_history(checkout: Checkout, upstream: Upstream, upstream_commit: str) -> None:
    """`upstream_commit` is the pin's, where it is known."""
    git, applied = checkout.git, checkout.applied()
    assert applied
    upstream.deepen(git)
    with contextlib.suppress(GitError):  # an archive may be of no tag
        theirs = git("rev-parse", "--verify", f"{upstream_commit or upstream.source.ref}^{{commit}}")
        # The source of an archive, of some folders, or with submodules is one commit of babs's own, with no parent.
        if theirs != applied.base:
            git("replace", "--force", "--graft", applied.base, theirs)
