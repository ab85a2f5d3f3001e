"""A recipe's `source` key. docs/recipes.md describes it."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, model_validator

from rocmbuild.yamlfile import Model, WrongAt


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
Commit = Annotated[str, AfterValidator(str.lower), matching(r"[0-9a-f]{40}|[0-9a-f]{64}", "a whole commit id")]
Inside = Annotated[str, AfterValidator(_inside)]


class Archive(Model):
    """A release archive that can serve in place of a git ref."""

    package: Word
    version: Word
    sha256: Sha256
    ref: str | None = None
    subdir: Inside = "."  # its folder that holds the repository's files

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
    commit: Commit | None = None
    url: Annotated[str, AfterValidator(_url_or_path)] | None = None
    sha256: Sha256 | None = None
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
        for key, needed in (("url", "sha256"), ("sha256", "url"), ("commit", "git"), ("only_submodules", "submodules")):
            if getattr(self, key) and not getattr(self, needed):
                raise WrongAt((key,), f"needs `{needed}`")
        for key in ("git", "debian", "pypi"):
            if self.url and getattr(self, key):
                raise WrongAt((key,), "does not go with `url`")
        return self

    @property
    def version(self) -> str:
        archive = self.debian or self.pypi
        return self.ref or (archive.version if archive else self.sha256[:12] if self.sha256 else "HEAD")

    @property
    def address(self) -> str:
        """Its repository or URL, fit to be shown and stored."""
        return public_url(self.git or self.url or "")


def left_by_override(source: dict[str, Any], change: dict[str, Any]) -> dict[str, Any]:
    """The keys of a recipe's `source` that still hold under an override."""
    outdated = {
        "git": ("commit", "url", "sha256", "debian", "pypi"),  # Debian and PyPI have upstream's code, not a fork's
        "url": ("git", "ref", "commit", "submodules", "only_submodules", "sha256", "debian", "pypi"),
        "ref": ("commit",),
    }
    changed = [key for key in outdated if change.get(key, source.get(key)) != source.get(key)]
    return {key: value for key, value in source.items() if not any(key in outdated[each] for each in changed)}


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
