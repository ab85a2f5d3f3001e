"""Settings. A flag beats a BABS_* variable, which beats babs.yaml, which beats babs.sh's files."""

import os
from typing import Any

from rocmbuild.babs_sh import files as babs_sh_files
from rocmbuild.errors import Reason, UsageError
from rocmbuild.events import Emit
from rocmbuild.model.settings import Settings
from rocmbuild.records import require_format
from rocmbuild.workspace.paths import Workspace
from rocmbuild.yamlfile import Document, read_document


def read_settings_file(workspace: Workspace) -> Document:
    path = workspace.settings_file
    document = read_document(path) if path.exists() else Document(lines={(): str(path)})
    if str(found := document.data.get("format")).isdigit():
        require_format(int(str(found)), path)
    return document


def load_settings(workspace: Workspace, flags: dict[str, Any], emit: Emit) -> Settings:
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
    for key, value, where in babs_sh_files.settings(
        workspace.root, {key for key, value in document.data.items() if value}, emit
    ):
        take(key, value, where)
    if added := flags.get("add_gfx"):
        if not (targets := Settings.of(document).targets):
            advice = "Run it in your workspace, or name that with -C. `--gfx` sets the first target."
            raise UsageError(Reason.NO_TARGET, f"--add-gfx: {workspace.root} has no targets to add to", advice)
        take("targets", [*targets, *added], "--add-gfx")
    return Settings.of(document)
