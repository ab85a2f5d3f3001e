"""A recipe's `source` key. docs/reference/recipes.md describes it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, model_validator

from rocmbuild.records import digest
from rocmbuild.yamlfile import Model, WrongAt

_VERSION_IN_NAME = re.compile(r"[-_/v](\d+(?:\.\d+)*)\.(?:tar|tgz|zip)")
_VERSION_IN_REF = re.compile(r"(?:.*[-_/])?v?(\d{1,4}(?:\.\d+)*)")


def matching(pattern: str, what: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"'{text}' is not {what}")
        return text

    return AfterValidator(check)


def _inside(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"'{text}' should be a relative path that stays inside its folder")
    return str(path)


def _url_or_path(text: str) -> str:
    if "://" in text and not re.fullmatch(r"(https?://|file:///)[!-~]+", text):
        raise ValueError("should be a path, or an http, https or file URL with any space written as %20")
    return text


def public_url(url: str) -> str:
    """Without its credentials. The user name of ssh is no secret, but that of HTTP may be a token."""
    if "://" not in url:
        return url
    url = re.sub(r"(?i)^((?:https?|ftps?)://)[^/]*@", r"\1", url).partition("?")[0]
    return re.sub(r"^(\w+://[^/:]*):[^/]*@", r"\1@", url)


Word = Annotated[str, matching(r"[A-Za-z0-9][\w.+:~-]*", "a plain name or version")]
Sha256 = Annotated[str, AfterValidator(str.lower), matching(r"[0-9a-f]{64}", "a SHA-256")]
ObjectId = Annotated[str, AfterValidator(str.lower), matching(r"[0-9a-f]{40}|[0-9a-f]{64}", "a whole id of git's")]
Url = Annotated[str, AfterValidator(_url_or_path)]
Inside = Annotated[str, AfterValidator(_inside)]


class Archive(Model):
    """A release archive that can serve in place of a git ref."""

    package: Word
    version: Word
    sha256: Sha256
    ref: str | None = None
    subdir: Inside = "."  # its folder that holds the repository's files
    url: Url = ""  # the same file on a web server, for hosts that lack the package's own client

    def equals(self, ref: str | None) -> bool:
        if self.ref or not ref:
            return ref in (self.ref, None)
        return _numbers(ref) == _numbers(self.version.split("+")[0])

    @property
    def identity(self) -> str:
        return self.sha256 if self.subdir == "." else f"{self.sha256}/{self.subdir}"


def _numbers(text: str) -> str:
    """`6.4` of both `rocm-6.4.0` and `6.4`."""
    return re.sub(r"^\D*|(\.0)+$", "", text)


class DebianArchive(Archive):
    suite: Word


class DebianSource(DebianArchive):
    fill: dict[Inside, DebianArchive] = {}  # the folders that Debian took out, such as submodules

    @property
    def identity(self) -> str:
        parts = [f"{folder}={part.sha256}/{part.subdir}" for folder, part in sorted(self.fill.items())]
        return " ".join([super().identity, *parts])


class Source(Model):
    git: Annotated[str, matching(r"[^-].*", "a URL or path")] | None = None
    ref: Annotated[str, matching(r"[^-\s:+][^\s:]*", "a tag, branch or commit")] | None = None
    commit: ObjectId | None = None
    tree: ObjectId | None = None
    url: list[Url] = []
    sha256: Sha256 | None = None
    prefer_archive: bool = False
    subdir: Inside = "."
    only: list[Inside] = []
    unused: list[Inside] = []
    submodules: bool = False
    only_submodules: list[Inside] = []
    debian: DebianSource | None = None
    pypi: Archive | None = None

    @model_validator(mode="after")
    def _has_an_origin(self) -> "Source":
        if not (self.git or self.url or self.debian or self.pypi):
            raise ValueError("needs `git`, `url`, `debian` or `pypi`")
        for key, needed in (("sha256", "url"), ("commit", "git"), ("only_submodules", "submodules")):
            if getattr(self, key) and not getattr(self, needed):
                raise WrongAt((key,), f"needs `{needed}`")
        # After a new `ref`, an old archive would serve whenever git fails, and pass for the new version.
        named = {_numbers(version) for url in self.url for version in _VERSION_IN_NAME.findall(url)}
        if self.git and named and (ref := _VERSION_IN_REF.fullmatch(self.ref or "")) and _numbers(ref[1]) not in named:
            raise WrongAt(
                ("url",), f"names another version than '{self.ref}'; change `url`, `sha256` and `tree` with `ref`"
            )
        return self

    @property
    def version(self) -> str:
        archive = self.debian or self.pypi
        return self.ref or (archive.version if archive else self.sha256[:12] if self.sha256 else "HEAD")

    @property
    def address(self) -> str:
        """Its repository or URL, fit to be shown and stored."""
        return public_url(self.git or next(iter(self.url), ""))

    @property
    def origins(self) -> set[str]:
        has_url = self.url or any(archive and archive.url for archive in (self.debian, self.pypi))
        offers = {"git": self.git, "url": has_url, "debian": self.debian, "pypi": self.pypi}
        return {origin for origin, offer in offers.items() if offer}

    @property
    def checked_origins(self) -> set[str]:
        """Those that must give exactly `tree`."""
        return (self.origins - {"git"} if self.prefer_archive else self.origins) if self.tree else set()

    @cached_property
    def id(self) -> str:
        """A hash of all that decides which files are fetched."""
        archives = [self.sha256, *(archive and archive.identity for archive in (self.debian, self.pypi))]
        keys = self.model_dump(
            include={"ref", "commit", "tree", "prefer_archive", "only", "submodules", "only_submodules"}
        )
        return digest([public_url(self.git or ""), archives, keys])

    @property
    def content_id(self) -> str:
        return self.id


def outdated_keys(source: dict[str, Any], changed: set[str]) -> set[str]:
    """The keys of a `source` that no longer hold, once the user has changed, added or removed the keys `changed`."""
    git = {"git", "commit", "submodules", "only_submodules"}
    archives, new = {"url", "sha256", "debian", "pypi", "prefer_archive"}, changed & source.keys()
    outdated = {"tree"} if changed - {"url", "prefer_archive", "subdir", "unused"} else set()
    if changed & {"git", "ref"}:
        outdated.add("commit")
    if new & {"url", "sha256"}:  # the user's archive is the source
        outdated |= (git | archives) - {"url", "sha256"} | ({"ref"} if "sha256" in new else set())
    elif "git" in source and (changed - {"commit"} | new) & {"ref", *git}:
        outdated |= archives  # they hold upstream's code at the old ref
    return outdated - changed


class CondaPackage(Model):
    file: Annotated[str, matching(r"[\w-]+/\w[\w.+-]*-[\w.+]+-[\w.+]+\.conda", "like linux-64/NAME-1.0-BUILD.conda")]
    sha256: Sha256
    license: str = ""
    mb: float = 0

    @property
    def name(self) -> str:
        return PurePosixPath(self.file).stem.rsplit("-", 2)[0]

    @property
    def version(self) -> str:
        return self.file.rsplit("-", 2)[1]


class DebianBinary(Model):
    package: Word
    suite: Word
    version: Word


@dataclass(frozen=True)
class Packages:
    """Ready-made packages: a stand-in's, or conda-forge's."""

    debian: list[DebianBinary] = field(default_factory=list)
    wheels: list[str] = field(default_factory=list)
    conda: list[CondaPackage] = field(default_factory=list)
    instead_of: Source | None = None
    is_named: bool = False  # a stand-in that the settings ask for, so that its source was never tried

    @property
    def content_id(self) -> str:
        debian, conda = [f"{p.package}={p.version}" for p in self.debian], [f"{p.file}={p.sha256}" for p in self.conda]
        return " ".join([*debian, *self.wheels, *conda])

    @cached_property
    def id(self) -> str:
        """A new source is tried again before its stand-in is."""
        return digest([self.content_id, self.is_named or (self.instead_of and self.instead_of.id)])


Pin = Source | Packages  # what is fetched for a recipe
