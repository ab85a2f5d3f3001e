"""One thing that the health check saw."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "ok"]


@dataclass(frozen=True)
class Finding:
    code: str  # stable; docs/troubleshooting.md lists them
    severity: Severity
    seen: str
    advice: str = ""
    command: str = ""
