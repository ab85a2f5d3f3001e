"""The real ccache serves host and HIP compiles across workspaces, and never a stale object."""

import re
import shutil
import uuid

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
    #ifdef __HIP_DEVICE_COMPILE__
    #include "step.h"
    #else
    #define STEP 0
    #endif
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


@pytest.mark.skipif(not shutil.which("ccache"), reason="the host has no ccache")
def test_an_edit_to_a_header_that_only_the_gpu_pass_includes_is_built(real, tmp_path):
    del real.env["CCACHE_DISABLE"]
    real.env["CCACHE_DIR"] = str(tmp_path)
    real.upstream(
        "demo", {"CMakeLists.txt": CMAKE, "host.c": "int host;\n", "gpu.hip": GPU, "step.h": "#define STEP 1\n"}
    )
    real.script("bitcode", BITCODE.format(41), depends="amdclang")
    real.recipe("demo", depends=["hip", "bitcode"], gpu=True, cmake={})
    real.settings(build="demo", targets="gfx1100")
    compiled, objects = real.root / "builddir/demo/build/CMakeFiles/demo.dir/gpu.hip.o", []
    real.run("apply-patches", "demo")
    for step in (1, 2):
        write(real.source("demo", "step.h"), f"#define STEP {step}  // {uuid.uuid4()}, so that no store has it\n")
        real.run("test", "demo")
        objects.append(compiled.read_bytes())
    assert objects[0] != objects[1]
