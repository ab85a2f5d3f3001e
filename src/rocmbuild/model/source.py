"""A recipe's `source` key. docs/recipes.md describes it."""

import re
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, model_validator

from rocmbuild.yamlfile import Model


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


Word = Annotated[str, matching(r"[A-Za-z0-9][\w.+:~-]*", "a plain name or version")]
Sha256 = Annotated[str, AfterValidator(str.lower), matching(r"[0-9a-f]{64}", "a SHA-256")]
Inside = Annotated[str, AfterValidator(_inside)]


class Archive(Model):
    """A release archive that can serve in place of a git ref."""

    package: Word
    version: Word
    sha256: Sha256
    ref: str | None = None

    def equals(self, ref: str | None) -> bool:
        if self.ref or not ref:
            return ref in (self.ref, None)
        return _numbers(ref) == _numbers(self.version.split("+")[0])

    @property
    def identity(self) -> str:
        return self.sha256


def _numbers(text: str) -> str:
    """`6.4` of both `rocm-6.4.0` and `6.4`."""
    return re.sub(r"^\D*|(\.0)+$", "", text)


class DebianArchive(Archive):
    suite: Word


class Filling(DebianArchive):
    subdir: Inside = "."


class DebianSource(DebianArchive):
    fill: dict[Inside, Filling] = {}  # the folders that Debian took out, such as submodules

    @property
    def identity(self) -> str:
        parts = [f"{folder}={part.sha256}/{part.subdir}" for folder, part in sorted(self.fill.items())]
        return " ".join([self.sha256, *parts])


class Source(Model):
    git: Annotated[str, matching(r"[^-].*", "a URL or path")] | None = None
    ref: Annotated[str, matching(r"[^-\s:+][^\s:]*", "a tag, branch or commit")] | None = None
    subdir: Inside = "."
    only: list[Inside] = []
    unused: list[Inside] = []
    submodules: bool = False
    debian: DebianSource | None = None
    pypi: Archive | None = None

    @model_validator(mode="after")
    def _has_an_origin(self) -> "Source":
        if not (self.git or self.debian or self.pypi):
            raise ValueError("needs `git`, `debian` or `pypi`")
        return self

    @property
    def version(self) -> str:
        archive = self.debian or self.pypi
        return self.ref or (archive.version if archive else "HEAD")


class DebianBinary(Model):
    package: Word
    suite: Word
    version: Word
