"""Settings. A flag beats a BABS_* variable, which beats babs.yaml, which beats babs.sh's files."""

import os
import re
from typing import Annotated, Any

from pydantic import AfterValidator, PositiveInt

from rocmbuild.babs_sh import files as babs_sh
from rocmbuild.errors import nearest
from rocmbuild.events import Emit
from rocmbuild.gpu.targets import parse_targets
from rocmbuild.records import require_format
from rocmbuild.workspace.paths import Workspace
from rocmbuild.yamlfile import Document, Model, read_document

ORIGINS = ["git", "debian", "pypi", "stand-in"]


def _words(texts: list[str]) -> list[str]:
    return [word for text in texts for word in re.findall(r"[^\s,;]+", text)]


def _origins(texts: list[str]) -> list[str]:
    origins = [word.lower().replace("_", "-") for word in _words(texts)]
    for origin in origins:
        if origin not in ORIGINS:
            raise ValueError(f"unknown origin '{origin}'. {nearest(origin, ORIGINS)}")
    return origins


def _toolchain(text: str) -> str:
    return text.lower() if text.lower() in ("auto", "system", "source") else text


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
    origins: Annotated[list[str], AfterValidator(_origins)] = ORIGINS
    stand_ins: Names = []
    stop_at_interface: bool = True
    cache: str | None = None
    trusted_keys: list[str] = []
    signing_key: str | None = None
    trust_unsigned: bool = False
    mirror: str | None = None
    overrides: dict[str, Any] = {}


def read_settings_file(workspace: Workspace) -> Document:
    path = workspace.settings_file
    document = read_document(path) if path.exists() else Document(lines={(): str(path)})
    if str(found := document.data.get("format")).isdigit():
        require_format(int(str(found)), path)
    return document


def load_settings(workspace: Workspace, flags: dict[str, Any], emit: Emit) -> tuple[Settings, Document]:
    """The settings, and the document that knows where each came from."""
    document = read_settings_file(workspace)

    def take(key: str, value: Any, where: str) -> None:
        document.data[key] = value
        document.lines = {place: line for place, line in document.lines.items() if place[:1] != (key,)}
        document.lines[(key,)] = where

    for key in Settings.model_fields.keys() - {"format", "overrides"}:
        if flags.get(key):
            take(key, flags[key], "--gfx" if key == "targets" else f"--{key}")
        elif value := os.environ.get(variable := f"BABS_{key.upper()}"):
            take(key, value, variable)
    for key, value, where in babs_sh.settings(
        workspace.root, {key for key, value in document.data.items() if value}, emit
    ):
        take(key, value, where)
    return document.as_model(Settings), document
