"""The figures of docs/speed.md. Each part yields rows: the work, its goal, the figure, and whether it is met."""

import json
import shutil
import sys
import tempfile
from functools import cached_property
from pathlib import Path

import cmake
import graphs
import ninja
import yaml
from keys import new_key
from measuring import CORES, Workspace, measure, median_wall, memory_limit
from s3 import s3_server

from rocmbuild.model.recipe import Recipe
from rocmbuild.resolve.render import render_checks
from rocmbuild.yamlfile import read_document

ROOT = Path(__file__).resolve().parent.parent
GFX = ["--gfx", "gfx1100"]
MOST_MEMORY = 150e6


class Benchmark:
    def __init__(self, folder):
        self.folder = folder

    @cached_property
    def imports(self):
        return median_wall(lambda: measure(sys.executable, "-Ic", "import typer, rich, networkx, git, yaml"))

    @cached_property
    def cold(self):
        workspace = Workspace(self.folder / "hip")
        workspace.babs("apply-patches")
        took = workspace.babs("build", *GFX)
        shutil.copy(workspace.root / "logs/timeline.svg", Path(tempfile.gettempdir(), "babs-cold-build.svg"))
        return workspace, took

    def no_op_row(self, work, seconds):
        ratio = seconds / self.imports
        return work, "at most 2 x the imports", f"{ratio:.2f} x ({seconds:.2f} s; {self.imports:.2f} s)", ratio <= 2

    def graphs(self):
        workspace = Workspace(self.folder / "cmake")
        graph = graphs.generate(workspace, 30, graphs.cmake_project)
        workspace.babs("apply-patches")
        together = workspace.babs("build").wall
        steps = "cmake -GNinja -DCMAKE_BUILD_TYPE=Release -S upstream/$p -B plain/$p; ninja -j$0 -C plain/$p"
        script = f"for p; do {steps}; cmake --install plain/$p --prefix plain/sdk; done"
        env = {"PATH": f"{cmake.CMAKE_BIN_DIR}:{ninja.BIN_DIR}:/usr/bin:/bin"}
        alone = measure("sh", "-ec", script, CORES, *graph, cwd=workspace.root, env=env).wall
        figure = f"{alone / together:.2f} x ({together:.0f} s; {alone:.0f} s)"
        yield "30 generated CMake projects", "1.3 x faster than one at a time", figure, alone / together >= 1.3

    def no_op(self):
        small, large = Workspace(self.folder / "100"), Workspace(self.folder / "1000")
        graph = graphs.generate(small, 100, graphs.copied_project)
        graphs.generate(large, 1000, graphs.copied_project)
        small.babs("build")
        large.babs("build")
        hundred, thousand = small.no_op(), large.no_op()
        yield self.no_op_row("no-op, 100 recipes", hundred)
        measure(sys.executable, "-m", "venv", venv := self.folder / "buildstream")
        measure(venv / "bin/pip", "install", "BuildStream")
        graphs.as_buildstream(small.root, graph)
        theirs = median_wall(lambda: measure(venv / "bin/bst", "build", "all.bst", cwd=small.root, env=small.env))
        yield (
            "the same",
            "under 0.5 x BuildStream's",
            f"{hundred / theirs:.2f} x ({theirs:.2f} s)",
            hundred < theirs / 2,
        )
        figure = f"{thousand / hundred:.1f} x ({thousand:.2f} s)"
        yield "no-op, 1,000 recipes", "at most 12 x that of 100", figure, thousand <= 12 * hundred

    def llvm(self):
        workspace = Workspace(self.folder / "llvm")
        source = yaml.safe_load((ROOT / "recipes/compiler/llvm.yaml").read_text())["source"]
        (workspace.root / "recipes/large.yaml").write_text(json.dumps({"source": source, "script": {}}))
        took = workspace.babs("build", "large")
        status = median_wall(lambda: measure("git", "status", cwd=workspace.root / "src_projects/large"))
        seconds, limit = workspace.no_op(), 2 * status + 2 * self.imports
        goal = "under 2 x `git status` + 2 x the imports"
        yield "no-op with LLVM's checkout", goal, f"{seconds:.2f} s of {limit:.2f} s", seconds < limit
        yield memory_row("taking in LLVM's checkout", took)

    def log(self):
        workspace = Workspace(self.folder / "log")
        line = "[12/3667] Building CXX object lib/Support/CMakeFiles/LLVMSupport.dir/Error.cpp.o -Werror=date-time"
        script = f"head -c 1G < <(yes '{line}'); printf '\\nx.c:1:1: error: the end\\n'; false"
        (workspace.root / "recipes/loud.yaml").write_text(json.dumps({"source": "none", "script": {"build": script}}))
        yield memory_row("a failed build with a 1 GB log", workspace.babs("build", "loud", status=1))
        took = workspace.babs("explain", workspace.root / "logs/loud/build.log")
        is_met = "the end" in took.output and took.wall < 20 and took.own_memory < 100e6
        yield (
            "`explain` on that log",
            "under 20 s and 100 MB",
            f"{took.wall:.1f} s, {took.own_memory / 1e6:.0f} MB",
            is_met,
        )

    def hip(self):
        workspace, cold = self.cold
        ratio = cold.wall / (cold.cpu / CORES)
        figure = f"{ratio:.3f} x ({cold.wall:.0f} s; {cold.cpu:.0f} s of CPU)"
        yield "cold `hip` build", "at most 1.03 x CPU time / cores", figure, ratio <= 1.03
        yield memory_row("the cold `hip` build", cold)
        yield self.no_op_row("no-op, `hip`", workspace.no_op())
        warm = Workspace(self.folder / "warm", workspace.cache).babs("build", *GFX)
        yield faster_row("a new workspace over a warm store", 50, warm, cold)
        source = workspace.root / "src_projects/rocr_runtime/runtime/hsa-runtime/core/runtime/hsa.cpp"
        source.write_text(source.read_text().replace("The function has been executed", "The function was executed"))
        edited = workspace.babs("build")
        assert "rocr_runtime: built" in edited.output
        yield faster_row("one edited line in the ROCR runtime", 30, edited, cold)

    def s3(self):
        workspace, cold = self.cold
        with s3_server() as env:
            env |= {"BABS_CACHE": "s3://team/babs", "BABS_TRUSTED_KEYS": new_key(self.folder / "key")}
            pusher, newcomer = Workspace(self.folder / "pusher", workspace.cache), Workspace(self.folder / "newcomer")
            pusher.env |= env | {"BABS_SIGNING_KEY": str(self.folder / "key")}
            newcomer.env |= env
            pusher.babs("build", "--push", *GFX)
            yield faster_row("an empty store beside a signed S3 cache", 20, newcomer.babs("build", *GFX), cold)

    def script(self):
        """Each recipe's own steps and checks in turn. Only they are timed, not the laying out of folders."""
        workspace, cold = self.cold
        workspace.babs("clean")
        seconds = 0
        for recipe in json.loads(workspace.babs("list", "--json").output):
            if recipe["wanted"]:
                declared = read_document(Path(recipe["file"])).as_model(Recipe)
                checks = [] if recipe["origin"] == "host" else [text for _, text in render_checks(declared).scripts]
                arguments = [CORES, workspace.root / "sdk", *checks]
                took = workspace.babs("shell", recipe["name"], "--", "bash", "-ec", TIMED_STEPS, *arguments)
                seconds += float(took.output.split()[-1])
        yield (
            "the cold build",
            "faster than a sequential script",
            f"{cold.wall:.0f} s; {seconds:.0f} s",
            cold.wall < seconds,
        )

    def memory(self):
        workspace = Workspace(self.folder / "limited")
        workspace.babs("apply-patches")
        with memory_limit(3 * 10**9) as limited:
            took = workspace.babs("build", "--jobs", 8, *GFX, under=limited)
        figure = f"finished, with {took.output.count('ran out of memory')} retries"
        yield "`hip` with `--jobs 8` in 3 GB", "finishes", figure, "is ready" in took.output


TIMED_STEPS = """
TIMEFORMAT=%R
time {
  eval "$(babs_steps | sed "s/ -c ninja build$/ -c 'ninja -j$0'/")"
  export ROCM_PATH=$1 HIP_PATH=$1 HIP_CLANG_PATH=$1/llvm/bin PATH=$1/bin:$PATH
  export CMAKE_PREFIX_PATH=$1 LD_LIBRARY_PATH=$1/lib
  cd "$(mktemp -d -p .)"
  for check in "${@:2}"; do bash -eo pipefail -c "$check"; done
}
"""


def faster_row(work, times, took, cold):
    ratio = cold.wall / took.wall
    return work, f"{times} x faster than the cold build", f"{int(ratio)} x ({took.wall:.1f} s)", ratio >= times


def memory_row(work, took):
    return (
        f"babs's own memory in {work}",
        "under 150 MB",
        f"{took.own_memory / 1e6:.0f} MB",
        took.own_memory < MOST_MEMORY,
    )


def main(parts):
    print("| work | goal | measured | met |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(Path(folder))
        for part in parts or ["hip", "s3", "script", "graphs", "no-op", "llvm", "memory", "log"]:
            for *cells, is_met in getattr(benchmark, part.replace("-", "_"))():
                print("|", " | ".join([*cells, "yes" if is_met else "no"]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
