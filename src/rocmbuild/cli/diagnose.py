"""doctor, kernels, explain and report."""

import platform
import sys
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
import yaml

from rocmbuild import metadata
from rocmbuild.cli.common import Gfx, Json, PrefixFlag, open_workspace
from rocmbuild.context import Context
from rocmbuild.diagnose import explain as explaining
from rocmbuild.diagnose.doctor import examine, has_errors
from rocmbuild.diagnose.finding import Finding
from rocmbuild.diagnose.report import anonymous, section
from rocmbuild.diagnose.variables import apparent_target
from rocmbuild.display.screen import as_json, finding_text, say, size, table
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.gpu import detect
from rocmbuild.gpu.inventory import take_inventory
from rocmbuild.gpu.targets import serves
from rocmbuild.host import machine, tools
from rocmbuild.records import read_record


def _findings(context: Context, thorough: bool = True) -> list[Finding]:
    manifest = context.prefix.manifest()
    findings = examine(context.prefix.root, manifest.targets if manifest.parts else context.settings.targets, thorough)
    for root in (
        manifest.parts.get("llvm", {}).get("host_needs", [])
        if manifest.parts.get("llvm", {}).get("origin") == "host"
        else []
    ):
        if Path(root, "bin/clang").exists():
            findings.append(Finding("host-llvm", "ok", f"The SDK uses the host's LLVM in {root}, and needs it to run."))
        else:
            seen = f"The SDK needs the host's LLVM in {root}, which is gone."
            findings.append(Finding("host-llvm-gone", "error", seen, "Install it again.", "babs deps --install"))
    return findings


def show_health(context: Context, thorough: bool) -> None:
    """After a build. A host with no GPU is a good build host, so every problem is a warning here."""
    findings = _findings(context, thorough)
    say("Health check:")
    for finding in findings:
        say(finding_text(finding, "ok" if finding.severity == "ok" else "warning"))
    if has_errors(findings):
        say("The build succeeded, but this host cannot run GPU programs as it is. `babs doctor` checks again.")


def doctor(gfx: Gfx = None, prefix: PrefixFlag = None, json: Json = False) -> None:
    """Check the whole chain from the PCI bus to a running kernel, and give the cure for each problem."""
    findings = _findings(open_workspace(gfx, prefix))
    findings.sort(key=lambda finding: ("error", "warning", "ok").index(finding.severity))
    if json:
        as_json({"ok": not has_errors(findings), "findings": [asdict(finding) for finding in findings]})
    else:
        say("\n".join(finding_text(finding, finding.severity) for finding in findings))
    if has_errors(findings):
        raise typer.Exit(1)


def kernels(
    path: Annotated[
        Path | None, typer.Argument(exists=True, help="A ROCm install, wheel or library; by default, the SDK.")
    ] = None,
    gfx: Gfx = None,
    prefix: PrefixFlag = None,
    json: Json = False,
) -> None:
    """Show which targets each GPU library holds code for, and what this host's GPUs would lack."""
    context = open_workspace(gfx, prefix)
    if not path and not context.prefix.manifest().parts:
        raise BabsError(Reason.NO_SDK, f"there is no SDK in {context.prefix.root}", "Name a path, or run `babs build`.")
    try:
        inventory = take_inventory(path or context.prefix.root)
    except zipfile.BadZipFile as error:
        raise UsageError(Reason.INVALID_FILE, f"{path} is not a whole wheel: {error}") from error
    here = (
        sorted({target for gpu in detect.topology().gpus if (target := apparent_target(gpu))})
        or detect.detected_targets()
    )
    needed = context.settings.targets if gfx else sorted({*here, *([] if path else context.prefix.manifest().targets)})
    rows = [
        {
            "path": name,
            "targets": sorted(held),
            "missing": [each for each in needed if not any(serves(code, each) for code in held)],
        }
        for name, held in sorted(inventory.libraries.items())
    ]
    if json:
        as_json({"host_gpus": here, "needed": needed, "libraries": rows, "unreadable": inventory.unreadable})
        return
    columns = sorted(
        {*needed, *(target for held in inventory.libraries.values() for target in held)},
        key=lambda name: (len(name.partition(":")[0]), name),
    )

    def mark(held: set[str], target: str) -> str:
        return (
            "yes"
            if any(serves(code, target) or code == target for code in held)
            else "MISSING"
            if target in needed
            else "-"
        )

    if rows:
        heading = ["library", *(name + "*" * (name in here) for name in columns)]
        table(
            heading,
            [[name, *(mark(held, each) for each in columns)] for name, held in sorted(inventory.libraries.items())],
        )
    else:
        say(f"No GPU code was found in {path or context.prefix.root}.")
    if rows and here:
        say("\n* a GPU of this host")
    if lacking := {target for row in rows for target in row["missing"]}:
        # --gfx replaces the saved targets, so the advice must keep them.
        targets = ",".join(sorted(lacking.union(context.prefix.manifest().targets)))
        say(f'MISSING means "invalid device function" at run time. Build with --gfx {targets}.')
    for name, reason in inventory.unreadable.items():
        say(f"{name}: {reason}")


def explain(
    log: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, allow_dash=True, help="A log, or - for standard input.")
    ],
    json: Json = False,
) -> None:
    """Find the first real error in a build or run-time log, and name its cause and cure."""
    with sys.stdin.buffer if str(log) == "-" else log.open("rb") as file:
        found = explaining.explain(file)
    if json:
        as_json({"first_error": found.first_error, "cause": found.cause, "advice": found.advice})
    elif not found.first_error:
        say("No error was found in this log.")
    else:
        say(f"First error: {found.first_error}")
        say(f"Cause: {found.cause}\n{found.advice}" if found.cause else "Cause: not one that babs knows.")


def report(prefix: PrefixFlag = None) -> None:
    """Print a Markdown bug report, without your name, home path or credentials."""
    context = open_workspace(prefix=prefix)
    compiler = tools.find_compiler(None)
    host = [
        f"babs {metadata.version()} on Python {platform.python_version()}",
        f"{machine.os_release().get('PRETTY_NAME', machine.distribution())}, {' '.join(platform.libc_ver())}",
        f"kernel {platform.release()} {platform.machine()}",
        f"{machine.cores()} cores, {size(machine.memory())} of memory, "
        f"{compiler.identity if compiler else 'no compiler'}",
    ]
    gpus = [f"{card.address} 1002:{card.device_id} {card.target or ''} driver {card.driver}" for card in detect.cards()]
    gpus += [f"KFD node {gpu.node}: {gpu.target}, {size(gpu.memory)}" for gpu in detect.topology().gpus]
    sources = [
        f"{name}: {source.git or ''} {source.version}, origin {context.sources.origin(node) or 'not fetched'}, "
        f"{len(context.catalog.entries[name].patches)} patches"
        for name, node in context.resolve().items()
        if (source := context.catalog.recipes[name].source)
    ]
    sections = {
        "Host": "\n".join(host),
        "GPUs": "\n".join(gpus),
        "Settings": yaml.safe_dump(context.settings.model_dump(exclude_none=True), default_flow_style=None),
        "Pins and origins": "\n".join(sources),
        "Doctor": "\n".join(finding_text(finding, finding.severity) for finding in _findings(context)),
    }
    for path in sorted((context.workspace.state / "failed").glob("*.json")):
        sections[f"Failure of {path.stem}"] = _failure_text(read_record(path))
    say(anonymous("\n".join(["# babs report\n", *(section(title, text) for title, text in sections.items())])))


def _failure_text(failure: dict[str, str]) -> str:
    lines = [f"[{failure['code']}] {failure['message']}"]
    if failure["log"] and Path(failure["log"]).exists():
        with Path(failure["log"]).open("rb") as file:
            lines += ["", *(line[:400] for line in explaining.explain(file).context)]
    return "\n".join(lines)
