"""The settings of babs.yaml. docs/reference/commands.md describes each key."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, PositiveInt, PrivateAttr

from rocmbuild.errors import nearest
from rocmbuild.gpu.names import parse_targets
from rocmbuild.model.recipe import BuildType
from rocmbuild.yamlfile import Document, Model

ORIGINS = ["git", "url", "debian", "pypi", "stand-in"]


def _words(texts: list[str]) -> list[str]:
    return [word for text in texts for word in re.findall(r"[^\s,;]+", text)]


def _origins(texts: list[str]) -> list[str]:
    origins = [word.lower().replace("_", "-") for word in _words(texts)]
    for origin in origins:
        if origin not in ORIGINS:
            raise ValueError(f"unknown origin '{origin}'. {nearest(origin, ORIGINS)}")
    return origins


def _debian_mirror(url: str) -> str:
    if not re.fullmatch(r"(https?|file|copy):[^\s@#]+", url):
        raise ValueError("should be an http, https or file URL; a login belongs in apt's auth.conf")
    return url


def _toolchain(text: str) -> str:
    return text.lower() if text.lower() in ("auto", "system", "conda-forge", "source") else text


Names = Annotated[list[str], AfterValidator(_words)]


class Settings(Model):
    format: int = 1
    release: str | None = None
    targets: Annotated[list[str], AfterValidator(parse_targets)] = []
    build: Names = ["hip"]
    exclude: Names = []
    prefix: str = "sdk"
    jobs: PositiveInt | None = None
    toolchain: Annotated[str, AfterValidator(_toolchain)] = "auto"
    host_compiler: str | None = None
    python: str | None = None
    build_type: BuildType = "release"
    origins: Annotated[list[str], AfterValidator(_origins)] = ORIGINS
    debian_mirror: Annotated[str, AfterValidator(_debian_mirror)] | None = None
    stand_ins: Names = []
    stop_at_interface: bool = True
    cache: str | None = None
    trusted_keys: list[str] = []
    signing_key: str | None = None
    trust_unsigned: bool = False
    push_sources: Literal["bundled", "all"] = "bundled"
    mirror: str | None = None
    overrides: dict[str, Any] = {}

    _document: Document = PrivateAttr(default_factory=Document)

    @classmethod
    def of(cls, document: Document) -> "Settings":
        settings = document.as_model(cls)
        settings._document = document
        return settings

    @property
    def document(self) -> Document:
        return self._document

    def where(self, *place: str) -> str:
        """The file and line, variable or flag that gave a setting."""
        return self._document.where(*place)
