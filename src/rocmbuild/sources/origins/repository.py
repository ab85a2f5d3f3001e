"""The git origin."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from rocmbuild.errors import BabsError, Reason, nearest, truncate_list, without_credentials
from rocmbuild.host.git import COMMAND, Git, GitError, environment
from rocmbuild.host.process import output_of
from rocmbuild.model.source import Source, public_url
from rocmbuild.sources.archives import commit_folder
from rocmbuild.sources.transfer import Transfer, complaint_in
from rocmbuild.store.tree import remove
from rocmbuild.workspace.paths import Workspace

_GIVE_UP_ON_STALL = {"GIT_HTTP_LOW_SPEED_LIMIT": "100", "GIT_HTTP_LOW_SPEED_TIME": "120"}
_MISSING_FILES = 'test -z "$(git diff-index --name-only --diff-filter=D HEAD)" || pwd'
SUBMODULES_CHECKED = "Submodules: complete"


def is_local(url: str) -> bool:
    return url.startswith("file://") or ":" not in url.partition("/")[0]


def locate(url: str, workspace: Workspace) -> str:
    """The address that git would really use, after the user's `insteadOf` rules."""
    if not is_local(url):
        url = output_of("git", "-C", "/", "ls-remote", "--get-url", url, env=environment()) or url
    return str(workspace.resolve(url)) if is_local(url) and not url.startswith("file://") else url


@dataclass(frozen=True)
class Upstream:
    """A source's repository. `url` is where `locate` found it."""

    source: Source
    url: str
    transfer: Transfer
    only_local: bool

    @property
    def _ref(self) -> str:
        return self.source.ref or "HEAD"

    @property
    def _address(self) -> str:
        """The recipe's own URL, because relative submodule URLs start from it."""
        written = self.source.git or ""
        return self.url if is_local(written) else public_url(written)

    def fetch(self, folder: Path, object_format: str = "sha1") -> tuple[str, bool]:
        """Makes `folder` a new repository with the ref. Returns the commit, and whether the ref can move."""
        remove(folder)
        git, ref = Git.init(folder, object_format), self._ref
        git("remote", "add", "origin", self._address)
        partial = ["--filter=blob:none"] if self.source.only else []
        said = self._download(git, "fetch", "--progress", "--no-tags", "--depth=1", *partial, "origin", ref)
        if said and "mismatched algorithms" in said and object_format == "sha1":
            return self.fetch(folder, "sha256")
        found = "FETCH_HEAD"
        if said and (re.fullmatch(r"[0-9a-f]{7,64}", ref) or "dumb http" in said):
            # Only a whole history answers to a short commit id, and some servers give nothing less.
            said = self._download(git, "fetch", "--progress", "--tags", "origin") or ""
            found = next((name for name in (ref, f"origin/{ref}") if git.succeeds("cat-file", "-e", name)), "")
            said = said or (None if found else "couldn't find remote ref")
        if said:
            raise self._refusal(git, said)
        commit = git("rev-parse", f"{found}^{{commit}}")
        if self.source.commit not in (None, commit):
            message = f"'{ref}' of {public_url(self.url)} is commit {commit}, not the recipe's {self.source.commit}"
            advice = "The ref has moved. Find out why, before you change `source.commit`."
            raise BabsError(Reason.DOWNLOAD_HASH_MISMATCH, message, advice)
        is_tag = f"\ttag '{ref}'" in (folder / ".git/FETCH_HEAD").read_text(errors="replace")
        return commit, is_local(self.url) or not (self.source.commit or commit.startswith(ref) or is_tag)

    def deepen(self, git: Git) -> None:
        """Fetches every branch and tag in full. The user's own remotes and tags stay as they are."""
        addresses = {name: git("config", f"remote.{name}.url") for name in git("remote").split()}
        free = (name for name in ("origin", "upstream", f"upstream{len(addresses)}") if name not in addresses)
        if not (remote := next((name for name, address in addresses.items() if address == self._address), None)):
            git("remote", "add", remote := next(free), self._address)
        if said := self._download(git, "fetch", "--progress", "--tags", f"--depth={2**31 - 1}", remote):
            raise BabsError(Reason.FETCH_FAILED, f"cannot fetch {public_url(self.url)}: {complaint_in(said)}")

    def flatten(self, clone: Git, commit: str, into: Git) -> str:
        """One commit of the wanted folders and submodules, so that patches and edits reach into them as anywhere."""
        source = self.source
        if source.only:
            patterns = ["/*" if each == "." else f"/{each}/" for each in source.only]
            clone("config", "core.sparseCheckout", "true")
            clone("config", "core.sparseCheckoutCone", "false")
            (clone.folder / ".git/info/sparse-checkout").write_text("\n".join([*patterns, ""]))
        said = self._download(clone, "checkout", "--quiet", "--force", "--detach", commit)
        if source.submodules and not said:
            # Without --force, a second try skips the submodules that the first cloned but did not check out.
            update = ("submodule", "update", "--init", "--force", "--depth=1", "--progress", "--jobs=4")
            which = ["--", *source.only_submodules] if source.only_submodules else ["--recursive"]
            said = self._download(clone, *update, *which)
            if not said and (empty := clone("submodule", "foreach", "--quiet", "--recursive", _MISSING_FILES)):
                said = f"files are missing from {truncate_list([Path(each).name for each in empty.splitlines()])}"
        if said:
            message = f"{public_url(self.url)}: {complaint_in(said)}"
            raise BabsError(Reason.FETCH_FAILED, message, f"The whole log is {self.transfer.log}.")
        message = f"{public_url(source.git or '')} at {self._ref} ({commit})"
        flat = commit_folder(clone.folder, into, message + f"\n\n{SUBMODULES_CHECKED}" * source.submodules)
        for path in (*clone.folder.iterdir(), clone.folder / ".git/index"):
            if path.name != ".git":
                remove(path)  # the next recipe may want other folders
        return flat

    def _download(self, git: Git, *arguments: str) -> str | None:
        return self.transfer.run([*COMMAND, *arguments], git.folder, environment() | self._variables())

    def _variables(self) -> dict[str, str]:
        env = dict(_GIVE_UP_ON_STALL)
        if self.only_local or is_local(self.url):  # git refuses local submodules unless told
            env["GIT_ALLOW_PROTOCOL"] = "file" if self.only_local else "file:git:http:https:ssh"
        # A credential reaches git as a rule in its environment, which git writes to no file.
        written = self.source.git or ""
        if public_url(written) != written:
            host = "/".join(written.split("/")[:3]) + "/"
            count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
            for number, (real, public) in enumerate([(self.url, written), (host, host)], count):
                env |= {f"GIT_CONFIG_KEY_{number}": f"url.{real}.insteadOf", "GIT_CONFIG_COUNT": str(number + 1)}
                env[f"GIT_CONFIG_VALUE_{number}"] = public_url(public)
        return env

    def _refusal(self, git: Git, said: str) -> BabsError:
        url, ref = without_credentials(self.url), self._ref
        if "couldn't find remote ref" not in said and "not our ref" not in said:
            return BabsError(Reason.NO_REPOSITORY, f"cannot fetch {url}: {complaint_in(said)}", "Check `source.git`.")
        try:
            online = replace(git, env=self._variables(), reads_user_settings=True)
            lines = online("ls-remote", "--refs", "--tags", "--heads", "origin").splitlines()
        except GitError:
            lines = []
        advice = nearest(ref, [line.split("/", 2)[2] for line in lines])
        return BabsError(Reason.NO_REF, f"{url} has no tag, branch or commit '{ref}'", advice)
