"""One recipe on two workers of one core each, against one such worker, and the time on eight that follows from it.

    cluster.py FOLDER [RECIPE] [--gfx TARGET]

The recipe's dependencies are built first, and stay in FOLDER for the next run. A recipe of your own goes in
FOLDER/recipes. Every worker starts with an empty store and compile cache, and no file's time is known beforehand.
"""

import argparse
import contextlib
import heapq
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Client, LocalCluster
from measuring import BABS, measure

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("CCACHE_", "BABS_CACHE"))}
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def prepared(workspace, recipe, targets):
    """Builds the recipe's dependencies. Returns a function that runs babs there."""

    def babs(*arguments):
        return measure(
            *BABS, "-C", workspace, *arguments, env=ENVIRONMENT | {"XDG_CACHE_HOME": str(workspace / "cache")}
        )

    (workspace / "babs.yaml").write_text(json.dumps({"targets": [targets], "cache": "shared"}))
    babs("apply-patches", recipe)
    plan, _ = json.JSONDecoder().raw_decode(babs("build", recipe, "--dry-run", "--json").output)
    if dependencies := [step["name"] for step in plan if step["name"] != recipe]:
        babs("build", *dependencies)
    return babs


@contextlib.contextmanager
def cluster_on(cores, folder):
    """Yields the address of a scheduler that has one worker on each of the cores."""
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"))
        for core in cores:
            (own := folder / f"worker-{core}").mkdir()
            command = ["taskset", "-c", str(core), sys.executable, "-m", "distributed.cli.dask_worker", *ON_LOOPBACK]
            command += [cluster.scheduler_address, "--name", own.name, "--no-nanny", "--local-directory", own]
            env, log = ENVIRONMENT | {"XDG_CACHE_HOME": str(own)}, stack.enter_context((own / "log").open("w"))
            stack.callback(stack.enter_context(subprocess.Popen(command, env=env, stdout=log, stderr=log)).kill)
        with Client(cluster) as client:
            client.wait_for_workers(len(cores), timeout=120)
        yield cluster.scheduler_address


def build_on(cores, folder, recipe, targets):
    """Returns the time of `babs build`, and the recipe's build log."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        workspace = Path(scratch)
        for part in ("recipes", "cache/babs"):
            shutil.copytree(folder / part, workspace / part, symlinks=True)
        babs = prepared(workspace, recipe, targets)
        with cluster_on(cores, workspace) as address:
            wall = babs("build", recipe, "--cluster", address).wall
        return wall, (workspace / "logs" / recipe / "build.log").read_text(errors="replace")


def compile_times(log):
    """Returns the CPU seconds of each compile, in the order in which they started."""
    clocks, starts = {}, []
    for seconds, worker in re.findall(r"^.*\.o: ([\d.]+) s on (.*)$", log, re.MULTILINE):
        starts.append((clocks.setdefault(worker, 0), float(seconds)))
        clocks[worker] += float(seconds)
    return [seconds for _, seconds in sorted(starts)]


def time_on(workers, compiles):
    """Each compile goes to the worker that is free first."""
    clocks = [0] * workers
    for seconds in compiles:
        heapq.heapreplace(clocks, clocks[0] + seconds)
    return max(clocks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("recipe", nargs="?", default="rocBLAS")
    parser.add_argument("--gfx", default="gfx1031")
    arguments = parser.parse_args()
    folder, recipe, cores = arguments.folder.resolve(), arguments.recipe, sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("This needs two cores.")
    (folder / "recipes").mkdir(parents=True, exist_ok=True)
    prepared(folder, recipe, arguments.gfx)
    two, log = build_on(cores[:2], folder, recipe, arguments.gfx)
    if not (compiles := compile_times(log)):
        sys.exit(f"The workers did not share {recipe}.")
    one, _ = build_on(cores[:1], folder, recipe, arguments.gfx)
    rest = two - time_on(2, compiles)
    times = {
        "two workers": two,
        "eight workers, worked out": rest + time_on(8, compiles),
        "the same once the files' times are known": rest + time_on(8, sorted(compiles, reverse=True)),
    }
    print(f"| {recipe} | seconds | times as fast |\n|---|---|---|\n| one worker | {one:.1f} | |")
    for work, seconds in times.items():
        print(f"| {work} | {seconds:.1f} | {one / seconds:.2f} |")
    print(f"\nOn two workers, {len(compiles)} compiles took {sum(compiles):.1f} CPU seconds.")
    print(f"The longest took {max(compiles):.1f}. All else took {rest:.1f} s, which is counted in full for eight.")


if __name__ == "__main__":
    main()
