"""The Markdown that a maintainer would ask for, with nothing personal in it."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from rocmbuild.diagnose.explain import explain
from rocmbuild.diagnose.privacy import hide, secrets_in, shown_settings
from rocmbuild.records import read_record
from rocmbuild.resolve.catalog import Catalog
from rocmbuild.workspace.paths import Workspace

_LONGEST_LINE = 400
_OUTDATED = (
    "Its log is left out. The settings or recipes have changed since, so it may hold private values that babs no "
    "longer knows. Run the build again, and then `babs report`."
)


def settings_text(settings: Mapping[str, Any]) -> str:
    return yaml.safe_dump(shown_settings(settings), default_flow_style=None, width=1 << 20, allow_unicode=True)


def failure_sections(workspace: Workspace) -> dict[str, str]:
    """The title and text for each recipe whose last build failed."""
    inputs = [workspace.settings_file, workspace.root / "recipes", *workspace.root.glob("recipes/**/*")]
    last_change = max((path.stat().st_mtime_ns for path in inputs if path.exists()), default=0)
    records = sorted((workspace.state / "failed").glob("*.json"))
    return {f"Failure of {record.stem}": _failure_text(record, last_change) for record in records}


def own_recipes(catalog: Catalog) -> list[Mapping[str, Any]]:
    """The recipes that the user has written or changed."""
    return [entry.document.data for entry in catalog.entries.values() if entry.changed_parts or not entry.published]


def markdown(sections: Mapping[str, str], settings: Mapping[str, Any], recipes: Iterable[Mapping[str, Any]]) -> str:
    """The report, without the private values of these settings and recipes."""
    secrets = secrets_in(settings, recipes)
    parts = ["# babs report\n"]
    for title, text in sections.items():
        lines = hide(text, secrets).strip().splitlines() or ["none"]
        # The fence is longer than any in the text, so that no log line can close it.
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
        heading = f"## {hide(title, ())}"
        parts.append("\n".join([heading, "", fence, *(line[:_LONGEST_LINE] for line in lines), fence, ""]))
    return "\n".join(parts)


def _failure_text(record: Path, last_change: int) -> str:
    lines = []
    try:
        if not (failure := read_record(record)).keys() >= {"code", "message", "log"}:
            return "Its record is damaged."
        if record.stat().st_mtime_ns < last_change:
            return f"[{failure['code']}] {_OUTDATED}"
        lines.append(f"[{failure['code']}] {failure['message']}")
        if failure["log"]:
            with Path(failure["log"]).open("rb") as file:
                lines += ["", *explain(file).context]
    except OSError as error:
        lines.append(f"{error.filename} cannot be read: {error.strerror}.")
    return "\n".join(lines)
