"""doctor, and the health check that ends a build."""

from dataclasses import asdict
from pathlib import Path

import typer

from rocmbuild.cli.common import Gfx, Json, PrefixFlag, invocation, open_sdk
from rocmbuild.context import Context
from rocmbuild.diagnose.doctor import examine, examine_after_build, faults_of_sdk, require_working_sdk
from rocmbuild.diagnose.finding import has_errors
from rocmbuild.display.screen import as_json, finding_text, say


def subject_of(context: Context) -> tuple[Path, list[str], list[str]]:
    """Returns what the health check examines: the SDK, its targets, and the host's LLVM if the SDK uses that."""
    manifest = context.prefix.manifest()
    llvm = manifest.parts.get("llvm", {})
    host_llvm = llvm.get("host_needs", []) if llvm.get("origin") == "host" else []
    return context.prefix.root, manifest.targets if manifest.parts else context.settings.targets, host_llvm


def show_health(context: Context, changed: bool, if_working: str) -> None:
    """Checks the SDK after a build. A build needs no GPU, so the host's problems are only warnings here."""
    findings = examine_after_build(*subject_of(context), changed, context.workspace.state / "health-check-due")
    if not faults_of_sdk(findings):
        say(if_working)
    say("Health check:")
    for finding in findings:
        say(finding_text(finding, "ok" if finding.severity == "ok" else "warning"))
    require_working_sdk(findings)
    if has_errors(findings):
        say("The build succeeded, but this host cannot run GPU programs as it is. `babs doctor` checks again.")


def doctor(gfx: Gfx = None, prefix: PrefixFlag = None, json: Json = False) -> None:
    """Check the whole chain from the PCI bus to a running kernel, and give the cure for each problem."""
    findings = examine(*subject_of(open_sdk(gfx, prefix)))
    findings.sort(key=lambda finding: ("error", "warning", "ok").index(finding.severity))
    if json:
        as_json({"ok": not has_errors(findings), "findings": [asdict(finding) for finding in findings]})
    else:
        say("\n".join(finding_text(finding, finding.severity) for finding in findings))
        if invocation.where_to_build:
            say(invocation.where_to_build)
    if has_errors(findings):
        raise typer.Exit(1)
