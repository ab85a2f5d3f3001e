"""The figures of docs/reference/speed.md. Each part yields rows: the work and its figure."""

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
from rocmbuild.workspace.paths import cache_folder
from rocmbuild.yamlfile import read_document

ROOT = Path(__file__).resolve().parent.parent
GFX = ["--gfx", "gfx1100"]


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
        return work, f"{seconds:.2f} s, {seconds / self.imports:.1f} x the imports"

    def graphs(self):
        workspace = Workspace(self.folder / "cmake")
        graph = graphs.generate(workspace, 30, graphs.cmake_project)
        workspace.babs("apply-patches")
        together = workspace.babs("build").wall
        steps = "cmake -GNinja -DCMAKE_BUILD_TYPE=Release -S upstream/$p -B plain/$p; ninja -j$0 -C plain/$p"
        script = f"for p; do {steps}; cmake --install plain/$p --prefix plain/sdk; done"
        env = {"PATH": f"{cmake.CMAKE_BIN_DIR}:{ninja.BIN_DIR}:/usr/bin:/bin"}
        alone = measure("sh", "-ec", script, CORES, *graph, cwd=workspace.root, env=env).wall
        yield "30 generated CMake projects", f"{together:.0f} s; one at a time {alone:.0f} s"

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
        yield "the same with BuildStream", f"{theirs:.2f} s"
        yield "no-op, 1,000 recipes", f"{thousand:.2f} s"

    def llvm(self):
        workspace = Workspace(self.folder / "llvm")
        source = yaml.safe_load((ROOT / "recipes/compiler/llvm.yaml").read_text())["source"]
        (workspace.root / "recipes/large.yaml").write_text(json.dumps({"source": source, "script": {}}))
        took = workspace.babs("build", "large")
        status = median_wall(lambda: measure("git", "status", cwd=workspace.root / "src_projects/large"))
        yield "no-op with LLVM's checkout", f"{workspace.no_op():.2f} s; `git status` {status:.2f} s"
        yield memory_row("taking in LLVM's checkout", took)

    def log(self):
        workspace = Workspace(self.folder / "log")
        line = "[12/3667] Building CXX object lib/Support/CMakeFiles/LLVMSupport.dir/Error.cpp.o -Werror=date-time"
        script = f"head -c 1G < <(yes '{line}'); printf '\\nx.c:1:1: error: the end\\n'; false"
        (workspace.root / "recipes/loud.yaml").write_text(json.dumps({"source": "none", "script": {"build": script}}))
        yield memory_row("a failed build with a 1 GB log", workspace.babs("build", "loud", status=1))
        took = workspace.babs("explain", workspace.root / "logs/loud/build.log")
        assert "the end" in took.output
        yield "`explain` on that log", f"{took.wall:.1f} s, {took.own_memory / 1e6:.0f} MB"

    def emulator(self):
        workspace = Workspace(self.folder / "emulator", cache_folder().parent)
        workspace.babs("build", *GFX)
        tools, program, stats = workspace.root / "sdk/bin", self.folder / "kernels", self.folder / "stats"
        measure(tools / "hipcc", "-O2", ROOT / "benchmarks/emulator.hip", "-o", program)
        measure(tools / "gpu-emulator", "--stats", stats, GFX[1], "--", program)
        counts = {row["symbol"]: row["lane_instructions"] for row in map(json.loads, stats.read_text().splitlines())}
        for name, seconds in map(str.split, measure(tools / "gpu-emulator", GFX[1], "--", program).output.splitlines()):
            yield (
                f"emulating `{name}`",
                f"{counts[name] / float(seconds) / 1e6:.0f} million lane instructions a CPU second",
            )

    def hip(self):
        workspace, cold = self.cold
        ratio = cold.wall / (cold.cpu / CORES)
        yield "cold `hip` build", f"{cold.wall:.0f} s, {ratio:.3f} x its CPU time / cores"
        yield memory_row("the cold `hip` build", cold)
        yield self.no_op_row("no-op, `hip`", workspace.no_op())
        warm = Workspace(self.folder / "warm", workspace.cache).babs("build", *GFX)
        yield faster_row("a new workspace over a warm store", warm, cold)

    def s3(self):
        workspace, cold = self.cold
        with s3_server() as env:
            env |= {"BABS_CACHE": "s3://team/babs", "BABS_TRUSTED_KEYS": new_key(self.folder / "key")}
            pusher, newcomer = Workspace(self.folder / "pusher", workspace.cache), Workspace(self.folder / "newcomer")
            pusher.env |= env | {"BABS_SIGNING_KEY": str(self.folder / "key")}
            newcomer.env |= env
            pusher.babs("build", "--push", *GFX)
            yield faster_row("an empty store beside a signed S3 cache", newcomer.babs("build", *GFX), cold)

    def script(self):
        """Each recipe's own steps and checks in turn. Only they are timed, not the laying out of folders."""
        workspace, _ = self.cold
        workspace.babs("clean")
        seconds = 0
        for recipe in json.loads(workspace.babs("list", "--json").output):
            if recipe["wanted"]:
                declared = read_document(Path(recipe["file"])).as_model(Recipe)
                checks = [] if recipe["origin"] == "host" else [text for _, text in render_checks(declared).scripts]
                arguments = [CORES, workspace.root / "sdk", *checks]
                took = workspace.babs("shell", recipe["name"], "--", "bash", "-ec", TIMED_STEPS, *arguments)
                seconds += float(took.output.split()[-1])
        yield "the cold build as a sequential script", f"{seconds:.0f} s"

    def memory(self):
        workspace = Workspace(self.folder / "limited")
        workspace.babs("apply-patches")
        with memory_limit(3 * 10**9) as limited:
            took = workspace.babs("build", "--jobs", 8, *GFX, under=limited)
        yield "`hip` with `--jobs 8` in 3 GB", f"finished, with {took.output.count('ran out of memory')} retries"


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


def faster_row(work, took, cold):
    return work, f"{took.wall:.1f} s, {int(cold.wall / took.wall)} x faster than the cold build"


def memory_row(work, took):
    return f"babs's own memory in {work}", f"{took.own_memory / 1e6:.0f} MB"


def main(parts):
    print("| work | measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(Path(folder))
        for part in parts or ["hip", "s3", "script", "graphs", "no-op", "llvm", "memory", "log", "emulator"]:
            for work, figure in getattr(benchmark, part.replace("-", "_"))():
                print(f"| {work} | {figure} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
