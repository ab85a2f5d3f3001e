"""The git origin."""

import os
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rocmbuild.errors import BabsError, Reason, nearest, truncate_list
from rocmbuild.host.git import COMMAND, Git, GitError, environment
from rocmbuild.host.process import output_of
from rocmbuild.model.source import Source, public_url
from rocmbuild.records import digest, read_record, write_record
from rocmbuild.sources.archives import commit_folder
from rocmbuild.sources.origins.base import Download, Origin
from rocmbuild.sources.transfer import Transfer, check_throttle, complaint_in, require_turn
from rocmbuild.store.tree import remove
from rocmbuild.workspace.mutex import locked
from rocmbuild.workspace.paths import Workspace

_GIVE_UP_ON_STALL = {"GIT_HTTP_LOW_SPEED_LIMIT": "100", "GIT_HTTP_LOW_SPEED_TIME": "120"}
_MISSING_FILES = 'test -z "$(git diff-index --name-only --diff-filter=D HEAD)" || pwd'

_cloned: set[str] = set()  # the shared clones that this run has brought up to date


def is_local(url: str) -> bool:
    return bool(url) and (url.startswith("file://") or ":" not in url.partition("/")[0])


class Repository(Origin):
    name = "git"

    def __init__(self, source: Source, workspace: Workspace, only_local: bool) -> None:
        self._source = source
        self._written = written = source.git or ""
        self._ref = source.ref or "HEAD"
        self._only_local = only_local
        # The address that git really uses, after the user's `insteadOf` rules.
        url = (
            written if is_local(written) else output_of("git", "-C", "/", "ls-remote", "--get-url", written) or written
        )
        self._url = str(workspace.resolve(url)) if is_local(url) and not url.startswith("file://") else url
        self.is_local = is_local(self._url)
        self.key = ["git", self._url, source.id]
        self.provenance = {"git": source.address}

    @cached_property
    def address(self) -> str:
        """The recipe's own URL, because relative submodule URLs start from it."""
        return self._url if is_local(self._written) else public_url(self._written)

    def download(self, repository: Path, folder: Path, transfer: Transfer) -> Download:
        source = self._source
        if not source.only:
            found = self._fetch(folder if source.submodules else repository, transfer)
            return self._flatten(folder, found, repository, transfer) if source.submodules else found
        # A monorepo's commit is fetched once, without files. Each recipe then adds those of its own folders.
        key, store = digest(["clone", self._url, source.ref, source.commit]), transfer.store
        clone = store.root / "tmp" / key  # `gc` clears that folder
        with locked(store.root / "locks" / key, f"the store to fetch {transfer.name}", transfer.emit):
            known = read_record(is_whole := clone / ".git/babs.json")
            is_whole.unlink(missing_ok=True)
            found = Download(**known) if known and key in _cloned else self._fetch(clone, transfer)
            flat = self._flatten(clone, found, repository, transfer)
            write_record(is_whole, vars(found))
            _cloned.add(key)
        return flat

    def _fetch(self, folder: Path, transfer: Transfer, object_format: str = "sha1") -> Download:
        """Makes `folder` a new repository with the ref."""
        remove(folder)
        git, ref, expected = Git.init(folder, object_format), self._ref, self._source.commit
        git("remote", "add", "origin", self.address)
        partial = ["--filter=blob:none"] if self._source.only else []
        failure = self.run(folder, transfer, "fetch", "--progress", "--no-tags", "--depth=1", *partial, "origin", ref)
        if failure and "mismatched algorithms" in failure and object_format == "sha1":
            return self._fetch(folder, transfer, "sha256")
        found = "FETCH_HEAD"
        if failure and (re.fullmatch(r"[0-9a-f]{7,64}", ref) or "dumb http" in failure):
            # Only a whole history answers to a short commit id, and some servers give nothing less.
            failure = self.run(folder, transfer, "fetch", "--progress", "--tags", "origin")
            found = next((name for name in (ref, f"origin/{ref}") if git.succeeds("cat-file", "-e", name)), "")
            failure = failure or (None if found else "couldn't find remote ref")
        if failure:
            raise self._refusal(git, failure)
        commit = git("rev-parse", f"{found}^{{commit}}")
        if expected not in (None, commit):
            message = f"'{ref}' of {public_url(self._url)} is commit {commit}, not the recipe's {expected}"
            advice = "The ref has moved. Find out why, before you change `source.commit`."
            raise BabsError(Reason.DOWNLOAD_HASH_MISMATCH, message, advice)
        is_tag = f"\ttag '{ref}'" in (folder / ".git/FETCH_HEAD").read_text(errors="replace")
        return Download(commit, self.is_local or not (expected or commit.startswith(ref) or is_tag), commit)

    def _flatten(self, folder: Path, found: Download, repository: Path, transfer: Transfer) -> Download:
        """Makes one commit of the wanted folders and submodules, so that patches and edits reach into them."""
        source, clone = self._source, Git(folder)
        if source.only:
            patterns = ["/*" if each == "." else f"/{each}" for each in source.only]
            clone("config", "core.sparseCheckout", "true")
            clone("config", "core.sparseCheckoutCone", "false")
            (folder / ".git/info/sparse-checkout").write_text("\n".join([*patterns, ""]))
        failure = self.run(folder, transfer, "checkout", "--quiet", "--force", "--detach", found.commit)
        if source.submodules and not failure:
            # Without --force, a second try skips the submodules that the first cloned but did not check out.
            update = ("submodule", "update", "--init", "--force", "--depth=1", "--progress", "--jobs=4")
            failure = self.run(folder, transfer, *update, "--recursive", "--", *source.only_submodules)
            if not failure and (empty := clone("submodule", "foreach", "--quiet", "--recursive", _MISSING_FILES)):
                failure = f"files are missing from {truncate_list([Path(each).name for each in empty.splitlines()])}"
        if failure:
            raise BabsError(Reason.FETCH_FAILED, f"{public_url(self._url)}: {complaint_in(failure)}")
        flat = commit_folder(folder, repository, f"{source.address} at {self._ref} ({found.commit})")
        for path in (*folder.iterdir(), folder / ".git/index"):
            if path.name != ".git":
                remove(path)  # the next recipe may want other folders
        return replace(found, commit=flat)

    def run(self, folder: Path, transfer: Transfer, *arguments: str) -> str | None:
        """Runs a git command that talks to the server, and returns its output if it fails."""
        require_turn(self._url)
        with transfer.store.scratch() as scratch:
            (headers := scratch / "headers").touch()  # git shows a Retry-After nowhere but in its trace
            env = environment() | self._variables() | {"GIT_TRACE_CURL": str(headers), "GIT_TRACE_CURL_NO_DATA": "1"}
            return transfer.run(
                [*COMMAND, *arguments],
                folder,
                env,
                lambda out: check_throttle(self._url, out, headers.read_text("latin-1")),
            )

    def _variables(self) -> dict[str, str]:
        env, written = dict(_GIVE_UP_ON_STALL), self._written
        if self._only_local or self.is_local:  # git refuses local submodules unless told
            env["GIT_ALLOW_PROTOCOL"] = "file" if self._only_local else "file:git:http:https:ssh"
        # A credential reaches git as a rule in its environment, which git writes to no file.
        if public_url(written) != written:
            host = "/".join(written.split("/")[:3]) + "/"
            count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
            for number, (real, public) in enumerate([(self._url, written), (host, host)], count):
                env |= {f"GIT_CONFIG_KEY_{number}": f"url.{real}.insteadOf", "GIT_CONFIG_COUNT": str(number + 1)}
                env[f"GIT_CONFIG_VALUE_{number}"] = public_url(public)
        return env

    def _refusal(self, git: Git, failure: str) -> BabsError:
        url, ref = public_url(self._url), self._ref
        if "couldn't find remote ref" not in failure and "not our ref" not in failure:
            return BabsError(
                Reason.NO_REPOSITORY, f"cannot fetch {url}: {complaint_in(failure)}", "Check `source.git`."
            )
        try:
            online = replace(git, env=self._variables(), reads_user_settings=True)
            lines = online("ls-remote", "--refs", "--tags", "--heads", "origin").splitlines()
        except GitError:
            lines = []
        advice = nearest(ref, [line.split("/", 2)[2] for line in lines]) or "Check `source.ref`."
        return BabsError(Reason.NO_REF, f"{url} has no tag, branch or commit '{ref}'", advice)
