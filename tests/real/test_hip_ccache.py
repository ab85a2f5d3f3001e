"""The real ccache serves host and HIP compiles across workspaces, and never a stale object."""

import re
import shutil

import pytest
from harness import write

CMAKE = """\
    cmake_minimum_required(VERSION 3.21)
    project(demo C HIP)
    add_library(demo SHARED host.c gpu.hip)
    set(CMAKE_HIP_FLAGS "--offload-compress --hip-device-lib-path=../rocm/own --hip-device-lib=answer.bc")
    install(TARGETS demo)
"""
GPU = """\
    #include <hip/hip_runtime.h>
    #include "step.h"
    extern "C" __device__ int answer();
    __global__ void k(int *x) { *x = answer() + STEP; }
"""
BITCODE = """mkdir own; echo 'int answer() {{ return {}; }}' >"$BUILD_DIR/answer.c"
amdclang -O2 -target amdgcn-amd-amdhsa -nogpulib -emit-llvm -c "$BUILD_DIR/answer.c" -o own/answer.bc"""


@pytest.mark.skipif(not shutil.which("ccache"), reason="the host has no ccache")
def test_hits_across_workspaces_until_something_that_shapes_the_object_changes(new_workspace, tmp_path):
    def build(answer=41, step=1, env=None):
        real = new_workspace()
        del real.env["CCACHE_DISABLE"]
        real.env["CCACHE_DIR"] = str(tmp_path)
        sources = {"host.c": "int host;\n", "gpu.hip": GPU, "step.h": f"#define STEP {step}\n"}
        real.upstream("demo", {"CMakeLists.txt": CMAKE, **sources})
        real.script("bitcode", BITCODE.format(answer), depends="amdclang")
        real.recipe("demo", depends=["hip", "bitcode"], gpu=True, cmake={}, env=env or {})
        real.settings(build="demo", targets="gfx1100")
        real.run("rebuild", "demo")
        calls = (real.root / "builddir/demo/ccache.log").read_text()
        hits = sorted(re.findall(r"^# .*(host\.c|gpu\.hip)\n[^#]*_cache_hit$", calls, re.MULTILINE))
        return hits, (real.root / "builddir/demo/build/CMakeFiles/demo.dir/gpu.hip.o").read_bytes()

    hits, first = build()
    assert hits == [] and build() == (["gpu.hip", "host.c"], first)
    for change in ({"answer": 42}, {"step": 2}, {"env": {"CCC_OVERRIDE_OPTIONS": "+-O1"}}):
        hits, changed = build(**change)
        assert "gpu.hip" not in hits and changed != first, change
