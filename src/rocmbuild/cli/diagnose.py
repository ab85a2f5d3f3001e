"""kernels, explain and report."""

import platform
import sys
import zipfile
from pathlib import Path
from typing import Annotated

import typer

from rocmbuild.cli.common import Gfx, Json, PrefixFlag, invocation, open_sdk, version_text
from rocmbuild.cli.health import subject_of
from rocmbuild.diagnose import explain as explaining
from rocmbuild.diagnose.doctor import examine
from rocmbuild.diagnose.gpu_code import apparent_target
from rocmbuild.diagnose.report import failure_sections, markdown, own_recipes, settings_text
from rocmbuild.display.screen import as_json, finding_text, say, size, table, verbatim
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.gpu import detect
from rocmbuild.gpu.inventory import Inventory, take_inventory
from rocmbuild.host import machine, tools
from rocmbuild.resolve.resolver import resolve


def kernels(
    path: Annotated[
        Path | None, typer.Argument(exists=True, help="A ROCm install, wheel or library; by default, the SDK.")
    ] = None,
    gfx: Gfx = None,
    prefix: PrefixFlag = None,
    json: Json = False,
) -> None:
    """Show which targets each GPU library holds code for, and which needed ones it lacks."""
    context = open_sdk(gfx, prefix)
    if not path and not context.prefix.manifest().parts:
        raise BabsError(Reason.NO_SDK, f"there is no SDK in {context.prefix.root}", "Name a path, or run `babs build`.")
    try:
        inventory = take_inventory(path or context.prefix.root)
    except zipfile.BadZipFile as error:
        raise UsageError(Reason.INVALID_FILE, f"{path} is not a whole wheel: {error}") from error
    if path and path.is_file() and (reason := inventory.unreadable.get(path.name)):
        raise UsageError(Reason.INVALID_FILE, f"{path}: {reason}")
    apparent = {target for gpu in detect.topology().gpus if (target := apparent_target(gpu))}
    here = sorted(apparent) or detect.detected_targets()
    wanted = [] if prefix else context.settings.targets  # the SDK lacks some after an interrupted build
    needed = context.settings.targets if gfx else sorted({*here, *wanted, *context.prefix.manifest().targets})
    missing = {name: inventory.missing(name, needed) for name in sorted(inventory.libraries)}
    if json:
        rows = [
            {"path": name, "targets": sorted(inventory.libraries[name]), "missing": missing[name]} for name in missing
        ]
        as_json({"host_gpus": here, "needed": needed, "libraries": rows, "unreadable": inventory.unreadable})
    else:
        if missing:
            _kernel_table(inventory, needed, here)
        else:
            say(f"No GPU code was found in {path or context.prefix.root}.")
        if lacking := ",".join(sorted(set().union(*missing.values()))):
            is_of_sdk = not path or path.resolve().is_relative_to(context.prefix.root)
            cure = f"Run `babs build --add-gfx {lacking}`. {invocation.where_to_build}"
            say('MISSING means "invalid device function" at run time.')
            say(cure.strip() if is_of_sdk else f"Compile it again with --offload-arch={lacking}.")
        for name, reason in inventory.unreadable.items():
            say(f"{name}: {reason}")
    if any(missing.values()):
        raise typer.Exit(1)


def _kernel_table(inventory: Inventory, needed: list[str], here: list[str]) -> None:
    held = set(needed).union(*inventory.libraries.values())
    columns = sorted(held, key=lambda name: (len(name.partition(":")[0]), name))
    rows = []
    for name in sorted(inventory.libraries):
        marks = {each: "MISSING" if each in needed else "-" for each in inventory.missing(name, columns)}
        rows.append([name, *(marks.get(each, "yes") for each in columns)])
    table(["library", *(f"{name}*" if name in here else name for name in columns)], rows)
    if here:
        say("\n* a GPU of this host")


def explain(
    log: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, allow_dash=True, help="A log, or - for standard input.")
    ],
    json: Json = False,
) -> None:
    """Find the error that ended a build or a run in its log, and name its cause and cure."""
    with sys.stdin.buffer if str(log) == "-" else log.open("rb") as file:
        found = explaining.explain(file)
    if json:
        as_json({"first_error": found.first_error, "cause": found.cause, "advice": found.advice})
    elif not found.first_error:
        say(f"No error ended this run. {found.advice}" if found.advice else "No error was found in this log.")
    else:
        say(f"First error: {found.first_error}")
        say(f"Cause: {found.cause}\n{found.advice}" if found.cause else "Cause: not one that babs knows.")


def report(prefix: PrefixFlag = None) -> None:
    """Print a Markdown bug report, without your name, home path or credentials."""
    context = open_sdk(prefix=prefix)
    compiler = tools.find_compiler(None)
    host = [
        f"{version_text()} on Python {platform.python_version()}",
        f"{machine.os_release().get('PRETTY_NAME', machine.distribution())}, {' '.join(platform.libc_ver())}",
        f"kernel {platform.release()} {platform.machine()}",
        f"{machine.cores()} cores, {size(machine.memory())} of memory, "
        f"{compiler.identity if compiler else 'no compiler'}",
    ]
    gpus = [f"{card.address} 1002:{card.device_id} {card.target or ''} driver {card.driver}" for card in detect.cards()]
    gpus += [f"KFD node {gpu.node}: {gpu.target}, {size(gpu.memory)}" for gpu in detect.topology().gpus]
    sources = [
        f"{name}: {source.git or ''} {source.version}, origin {context.checkouts.origin(node) or 'not fetched'}, "
        f"{len(node.patches)} patches"
        for name, node in resolve(context.catalog, context.settings, context.locker.lock()).items()
        if (source := context.catalog.entries[name].recipe.source)
    ]
    settings = context.settings.model_dump(exclude_none=True)
    sections = {
        "Host": "\n".join(host),
        "GPUs": "\n".join(gpus),
        "Settings": settings_text(settings),
        "Pins and origins": "\n".join(sources),
        "Doctor": "\n".join(finding_text(finding, finding.severity) for finding in examine(*subject_of(context))),
    }
    own = own_recipes(context.catalog)
    verbatim(markdown(sections | failure_sections(context.workspace), settings, own))
