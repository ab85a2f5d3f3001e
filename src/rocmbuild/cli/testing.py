"""test."""

import contextlib
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rocmbuild import pipeline
from rocmbuild.cache.public_sources import is_public
from rocmbuild.cli.build import InstallDeps, Yes
from rocmbuild.cli.common import Gfx, Jobs, Json, Names, lock_workspace, parse_names
from rocmbuild.cli.selection import ask_for_targets, stand_in_prompt
from rocmbuild.context import Context
from rocmbuild.display.junit import require_junit_file, write_junit
from rocmbuild.display.screen import as_json, say
from rocmbuild.errors import Reason, UsageError
from rocmbuild.events import Notice
from rocmbuild.evidence.runs import Run, add_runs, require_records_file
from rocmbuild.execute.local import LocalExecutor
from rocmbuild.execute.tester import CaseResult, Tester, cases_of
from rocmbuild.gpu import emulator
from rocmbuild.gpu.detect import topology
from rocmbuild.model.node import EMULATOR
from rocmbuild.workspace.shipped import as_shipped


def test(
    names: Names = None,
    gfx: Gfx = None,
    jobs: Jobs = None,
    emulate: Annotated[
        bool, typer.Option("--emulate", help="Use the emulator even where this host has the GPU.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the results as JUnit XML.")] = None,
    record: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Add the runs to this file, which names nothing personal.")
    ] = None,
    install_deps: InstallDeps = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Build what is due, and run the recipes' tests. The SDK and babs.yaml stay as they are."""
    if junit and record and junit.resolve() == record.resolve():
        raise UsageError(Reason.WRONG_CALL, "--junit and --record need a file each")
    if record:
        require_records_file(record)
    if junit:
        require_junit_file(junit)
        junit.resolve().unlink(missing_ok=True)  # or it would speak for a run whose build fails
    with lock_workspace(gfx, jobs=jobs) as context, contextlib.redirect_stdout(sys.stderr if json else sys.stdout):
        outcomes, runs = _run(context, parse_names(context, names), emulate, install_deps, yes)
    if junit:
        write_junit(junit, outcomes)
    if record:
        add_runs(record, public := [run for run in runs if _is_public(context, run)])
        context.emit(Notice(f"Added to {record}: {len(public)} of {len(runs)} runs, those of babs's own recipes."))
    failed = [outcome for outcome in outcomes if outcome.result == "failed"]
    if json:
        as_json({"ok": not failed, "tests": list(map(asdict, outcomes))})
    else:
        _summarise(outcomes, failed)
    if failed:
        raise typer.Exit(1)


def _run(
    context: Context, names: list[str], emulate: bool, install_deps: bool, yes: bool
) -> tuple[list[CaseResult], list[Run]]:
    catalog, graph = context.catalog, context.resolve(names or None)
    chosen = set(context.resolve([name for name in names if catalog.profile(name)]) if names else graph)
    chosen |= {catalog.name(name) for name in names if not catalog.profile(name)}
    needs_gpu = any(each.gpus for name in chosen for each in graph[name].tests.values())
    if not context.settings.targets and (needs_gpu or any(node.recipe.gpu for node in graph.values())):
        context = context.with_settings(targets=ask_for_targets(context))
        graph = context.resolve(names or None)

    targets, gpus = context.settings.targets, [] if emulate or emulator.is_active() else topology().gpus
    is_emulated = "emulator" in {case.gpu for case in cases_of(graph, chosen, targets, gpus)}
    request = pipeline.Request(
        names or None, [EMULATOR] * is_emulated, install_deps=install_deps, confirm_stand_ins=stand_in_prompt(yes)
    )
    builder = pipeline.execute(context, request)
    graph = builder.graph  # a fetch may have ended in a stand-in
    tester = Tester(builder, LocalExecutor(context.workspace, context.store, context.jobs, context.emit))
    outcomes = tester.run(list(cases_of(graph, [name for name in graph if name in chosen], targets, gpus)))
    # A build records only what it did, and the file is to be whole.
    return outcomes, [*map(builder.record_run, graph), *tester.runs]


def _is_public(context: Context, run: Run) -> bool:
    """Whether babs itself has the recipe, its source and the test, so that no name of the user's is given away."""
    entry = context.catalog.entries[run.recipe]
    return is_public(entry.file, entry.document.data) and run.test in ("", *as_shipped(entry.file).get("tests", ()))


def _summarise(outcomes: list[CaseResult], failed: list[CaseResult]) -> None:
    if not outcomes:
        say("The checks passed, and there are no tests to run.")
        return
    for each in failed:
        where = f" on {'an emulated ' * (each.gpu == 'emulator')}{each.target}" if each.gpu else ""
        say(f"FAILED {each.recipe}/{each.test}{where}" + (f": {each.log}" if each.log else ""))
    counts = Counter(outcome.result for outcome in outcomes)
    say(", ".join(f"{count} {result}" for result, count in sorted(counts.items())) + ".")
    if any(each.gpu == "hardware" for each in failed):
        say("`babs test --emulate` tells a fault of the SDK from one of this host, and `babs doctor` checks the host.")
