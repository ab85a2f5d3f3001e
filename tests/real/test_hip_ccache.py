"""The real ccache serves host and HIP compiles across workspaces, and never a stale object."""

import shutil
import subprocess

import pytest
from workbench import write

CMAKE = """\
    cmake_minimum_required(VERSION 3.21)
    project(demo C HIP)
    add_library(demo SHARED host.c gpu.hip)
    set(CMAKE_HIP_FLAGS "--hip-device-lib-path=${ROCM_PATH}/own --hip-device-lib=answer.bc")
    install(TARGETS demo)
"""
GPU = (
    '#include <hip/hip_runtime.h>\nextern "C" __device__ int answer();\n__global__ void k(int *x) { *x = answer(); }\n'
)
BITCODE = """mkdir own; echo 'int answer() {{ return {}; }}' >"$BUILD_DIR/answer.c"
amdclang -O2 -target amdgcn-amd-amdhsa -nogpulib -emit-llvm -c "$BUILD_DIR/answer.c" -o own/answer.bc"""


@pytest.mark.skipif(not shutil.which("ccache"), reason="the host has no ccache")
def test_hits_across_workspaces_until_a_device_library_changes(new_workspace, tmp_path):
    def build(answer):
        real = new_workspace()
        del real.env["CCACHE_DISABLE"]
        real.env["CCACHE_DIR"] = str(tmp_path)
        real.upstream("demo", {"CMakeLists.txt": CMAKE, "host.c": "int host;\n", "gpu.hip": GPU})
        real.script("bitcode", BITCODE.format(answer), depends="amdclang")
        real.recipe("demo", depends=["hip", "bitcode"], gpu=True, cmake={})
        write(real.root / "babs.yaml", "build: demo\ntargets: gfx1100\n")
        real.run("rebuild", "demo")
        said = subprocess.check_output(["ccache", "--print-stats", "--zero-stats"], env=real.env, text=True)
        counts = dict(line.split("\t") for line in said.splitlines() if "\t" in line)
        hits = int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"])
        return hits, (real.root / "builddir/demo/build/CMakeFiles/demo.dir/gpu.hip.o").read_bytes()

    (cold, first), (warm, second), (_, third) = build(41), build(41), build(42)
    assert (cold, warm) == (0, 2)
    assert first == second != third
