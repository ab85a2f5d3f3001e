"""test."""

import contextlib
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rocmbuild import pipeline
from rocmbuild.cli.build import InstallDeps, Yes
from rocmbuild.cli.choices import stand_in_prompt, with_targets
from rocmbuild.cli.common import Jobs, Json, lock_workspace, parse_names, project
from rocmbuild.cli.completing import complete_recipe_or_profile, complete_target
from rocmbuild.context import Context
from rocmbuild.display.junit import require_junit_file, write_junit
from rocmbuild.display.screen import as_json, say
from rocmbuild.errors import Reason, UsageError, nearest
from rocmbuild.events import Notice
from rocmbuild.evidence.runs import Run, add_runs, require_records_file
from rocmbuild.execute.tester import CaseResult
from rocmbuild.gpu import emulator
from rocmbuild.gpu.detect import topology


def test(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            help="Recipes, profiles, or single tests as RECIPE/TEST; by default, the wanted recipes.",
            autocompletion=complete_recipe_or_profile,
        ),
    ] = None,
    gfx: Annotated[
        list[str] | None,
        typer.Option(metavar="GPU", help="Other targets, for this run only.", autocompletion=complete_target),
    ] = None,
    jobs: Jobs = None,
    emulate: Annotated[
        bool, typer.Option("--emulate", help="Use the emulator even where this host has the GPU.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Have the emulator check the kernels of your own tests too.")
    ] = False,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write the results as JUnit XML.")
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Add the runs to this file, which names nothing personal."),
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
        named, tests = _chosen_tests(context, names)
        needs_gpu = any(
            context.catalog.entries[name].recipe.tests[title].gpu for name in tests for title in tests[name]
        )
        context = with_targets(context, named, save=False, needs_gpu=needs_gpu)
        request = pipeline.Request(named, install_deps=install_deps, confirm_stand_ins=stand_in_prompt(yes))
        gpus = [] if emulate or emulator.is_active() else topology().gpus
        outcomes, runs = pipeline.test(context, request, tests, gpus, check)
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


def _chosen_tests(context: Context, arguments: list[str] | None) -> tuple[list[str] | None, dict[str, list[str]]]:
    """Returns the profiles and recipes to build, and the titles of each recipe's tests to run."""
    catalog = context.catalog
    single = [each.split("/", 1) for each in arguments or [] if "/" in each and not each.endswith((".binfo", ".blist"))]
    names = parse_names(context, [each for each in arguments or [] if each.split("/", 1) not in single])
    whole = {catalog.name(name) for name in names if not catalog.profile(name)}
    whole.update(context.locker.lock(list(filter(catalog.profile, names)) if arguments else None).recipes)
    tests = {name: list(catalog.entries[name].recipe.tests) for name in whole}
    for typed, title in single:
        names.append(name := project(context, typed))
        if title not in (known := catalog.entries[name].recipe.tests):
            raise UsageError(Reason.UNKNOWN_NAME, f"{name} has no test '{title}'", nearest(title, known))
        tests[name] = list(dict.fromkeys([*tests.get(name, []), title]))
    return names or None, tests


def _is_public(context: Context, run: Run) -> bool:
    """Whether babs itself has the recipe, its source and the test, so that no name of the user's is given away."""
    entry = context.catalog.entries[run.recipe]
    is_users_own = not entry.is_bundled and bool(entry.changes)
    return entry.is_public and not is_users_own and (not run.test or entry.has_published(f"tests.{run.test}"))


def _summarise(outcomes: list[CaseResult], failed: list[CaseResult]) -> None:
    if not outcomes:
        say("The checks passed, and there are no tests to run.")
        return
    for each in failed:
        where = f" on {'an emulated ' if each.gpu == 'emulator' else ''}{each.target}" if each.gpu else ""
        say(f"FAILED {each.recipe}/{each.test}{where}" + (f": {each.log}" if each.log else ""))
    counts = Counter(outcome.result for outcome in outcomes)
    say(", ".join(f"{count} {result}" for result, count in sorted(counts.items())) + ".")
    if any(each.gpu == "hardware" for each in failed):
        say("`babs test --emulate` tells a fault of the SDK from one of this host, and `babs doctor` checks the host.")
