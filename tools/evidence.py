"""Adds each FILE of `babs test --record` to the bundled records, and writes evidence.md anew."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

from rocmbuild.errors import BabsError
from rocmbuild.evidence.runs import add_runs, read_runs, require_records_file
from rocmbuild.evidence.status import Evidence
from rocmbuild.gpu.targets import known_targets
from rocmbuild.model.settings import Settings
from rocmbuild.resolve.loader import load_catalog
from rocmbuild.resolve.selection import select
from rocmbuild.workspace.load_settings import read_settings_file
from rocmbuild.workspace.paths import BUNDLED, BUNDLED_RECORDS, Workspace

PAGE = Path(__file__).resolve().parents[1] / "docs/evidence.md"
INTRODUCTION = """# Evidence

`tools/evidence.py` writes this page from `recipes/records.json`. It shows only runs of each recipe as it is now,
with no overrides or edits. [Testing](reference/testing.md#records) says how to add yours.

## Will it work on my card?

Each cell says how the GPU tests of a profile ended on one generation, and on which target they ran. They ran on the
emulator, unless the cell says "on hardware". A column leaves out the recipes of the columns before it.
"Not run" means that the tests have not run since the recipe last changed.
"""
PROFILES = ["hip", "math", "pytorch", "apps"]
PROOF = ["recipe", "from source", "origins that served", "built for", "tests"]
COSTS = """## Versions and costs

A cost is the CPU minutes, the largest job's memory and the build folder's size of a build for one target with an
empty ccache. They were measured on several hosts, between which one recipe's time differs by up to a factor of three.
One marked `~` has no record, and is an estimate from samples and parts of a build. Costs order a first build and give
`build --dry-run` its time and disk, until babs has measured its own on your host. Each further target adds the time of
the GPU code, or the whole time where the recipe has no `compile` rules.
"""


def table(heading, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [heading, ["---"] * len(heading), *rows])


def tests_of(recipe, runs):
    by_outcome = defaultdict(set)
    for run in (run for run in runs if run.test):
        gpu = {"emulator": " on an emulated ", "hardware": " on a real ", None: ""}[run.gpu]
        by_outcome[run.outcome + gpu, run.targets[0] if run.gpu else ""].add(run.test)
    if unrun := recipe.tests.keys() - {run.test for run in runs}:
        by_outcome["not run", ""] = unrun
    targets = defaultdict(list)
    for (outcome, target), tests in sorted(by_outcome.items()):
        targets[f"{', '.join(sorted(tests))}: {outcome}"].append(target)
    return "; ".join(text + ", ".join(names) for text, names in targets.items())


def bundled_evidence():
    workspace = Workspace(PAGE.parent)
    settings = read_settings_file(workspace).as_model(Settings)
    catalog = load_catalog(workspace, settings)
    return catalog, Evidence(None, catalog, select(catalog, settings, {}, [], catalog.entries), settings)


def outcome_on(family, statuses):
    """Sums up the GPU tests of these recipes on one generation."""
    runs = [run for status in statuses.values() for run in status.runs_on(family)]
    passed = {name: kind for name, status in statuses.items() if (kind := status.passed_on(family))}
    failed = sorted({run.recipe for run in runs if run.outcome == "failed"})
    if not (passed or failed):
        return "not run" if statuses else "not supported"
    targets = ", ".join(sorted({run.targets[0] for run in runs}))
    unrun = [name for name in statuses if name not in (*passed, *failed)]
    parts = [f"**{', '.join(failed)} failed**"] if failed else []
    if passed:
        verb = "passed on hardware" if set(passed.values()) == {"hardware"} else "passed"
        if len(passed) == len(statuses):
            parts.append(f"all {verb}")
        elif len(unrun) < len(passed) and not failed:
            parts.append(f"{', '.join(unrun)} not run; the rest {verb}")
        else:
            parts.append(f"{', '.join(sorted(passed, key=str.lower))} {verb}")
            if unrun:
                parts.append("the rest not run")
    return f"{targets}: {'; '.join(parts)}"


def generations(catalog, evidence):
    columns, seen = [], set()
    for profile in PROFILES:
        recipes = select(catalog, Settings(build=[profile]), {}).recipes
        statuses = {name: evidence.status(name) for name in recipes if name not in seen}
        columns.append({name: status for name, status in statuses.items() if status.gpu_tests})
        seen |= recipes.keys()
    families = defaultdict(dict)
    for name, target in known_targets().items():
        families[target.family][name] = target.all_products[0]
    rows = []
    for family, cards in families.items():
        served = [name for name, recipe in catalog.recipes.items() if not recipe.serves_none_of(list(cards))]
        cells = [outcome_on(family, {name: column[name] for name in column if name in served}) for column in columns]
        rows.append([family, ", ".join(f"{target} ({product})" for target, product in cards.items()), *cells])
    return table(["generation", "targets, each with one of its cards", *(f"`{profile}`" for profile in PROFILES)], rows)


def proof_of(name, recipe, status):
    origins = ", ".join(sorted({run.origin for run in status.runs}))
    targets = " ".join(sorted({target for run in status.runs if not run.test for target in run.targets}))
    return [name, status.level, origins, targets, tests_of(recipe, status.runs)]


def page():
    catalog, evidence = bundled_evidence()
    measured = {run.recipe for run in read_runs(BUNDLED_RECORDS) if run.cost}
    once_built = {run.recipe for run in read_runs(BUNDLED_RECORDS) if run.outcome == "built"}
    proof, facts, lapsed, hosts = [], [], [], set()
    for name in sorted(catalog.recipes, key=lambda name: (catalog.entries[name].file.parent.name, name.lower())):
        recipe, status = catalog.recipes[name], evidence.status(name)
        hosts |= {run.host for run in status.runs}
        proof.append(proof_of(name, recipe, status))
        if name in once_built and not status.runs:
            lapsed.append(name)
        costs = [round(figure, 1) for figure in recipe.cost.model_dump(exclude={"gpu_minutes"}).values()]
        costs = [f"{'~' * (name not in measured)}{figure:g}" if figure else "" for figure in costs]
        others = ", ".join(origin for origin in status.by_origin if origin in ("url", "debian", "pypi", "stand-in"))
        version = (recipe.version or "")[:14]
        facts.append([name, version, others, " ".join(recipe.unsupported).replace("*", "\\*"), *costs])
    parts = [
        INTRODUCTION,
        generations(catalog, evidence),
        "## Each recipe\n",
        table(PROOF, proof),
        f"The hosts: {'; '.join(sorted(hosts))}.\n",
        *([f"These have a record only from before their latest change: {', '.join(lapsed)}.\n"] if lapsed else []),
        COSTS,
        table(["recipe", "version", "besides git", "leaves out", "CPU min", "job MB", "disk MB"], facts),
    ]
    return "\n".join(parts)


def update(files):
    require_records_file(BUNDLED_RECORDS)
    bundled = {path.stem for path in BUNDLED.glob("recipes/**/*.yaml")}
    for file in files:
        if not (runs := [run for run in read_runs(file.resolve(strict=True)) if run.recipe in bundled]):
            sys.exit(f"error: {file} holds no record of a bundled recipe")
        add_runs(BUNDLED_RECORDS, runs)
    PAGE.write_text(page())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="FILE", nargs="*", type=Path)
    try:
        update(parser.parse_args().files)
    except (BabsError, OSError) as error:
        sys.exit(f"error: {error}")
