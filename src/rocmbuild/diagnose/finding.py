"""One thing that the health check saw."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "ok"]

DRIVER_LOG = "sudo dmesg | grep -iE 'amdgpu|kfd'"


@dataclass(frozen=True)
class Finding:
    code: str  # stable; docs/reference/codes.md lists them
    severity: Severity
    seen: str
    advice: str = ""
    command: str = ""


def has_errors(findings: list[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)
