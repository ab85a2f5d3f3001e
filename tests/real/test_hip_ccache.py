"""The real ccache serves host and HIP compiles, and never a stale object."""

import re
import uuid

import pytest
from harness import write

from rocmbuild.gpu.code_objects import targets_in

CMAKE = """\
    cmake_minimum_required(VERSION 3.21)
    project(demo C HIP)
    add_library(demo SHARED host.c gpu.hip)
    set(CMAKE_HIP_FLAGS "--offload-compress --hip-device-lib-path=../rocm/own --hip-device-lib=answer.bc")
    install(TARGETS demo)
"""
GPU = """\
    #ifdef __HIP_DEVICE_COMPILE__
    #include "step.h"
    #else
    #define STEP 0
    #endif
    #include <hip/hip_runtime.h>
    extern "C" __device__ int answer();
    __global__ void k(int *x) { *x = answer() + STEP; }
"""
BITCODE = """mkdir own; echo 'int answer() {{ return {}; }}' >"$BUILD_DIR/answer.c"
amdclang -O2 -target amdgcn-amd-amdhsa -nogpulib -emit-llvm -c "$BUILD_DIR/answer.c" -o own/answer.bc"""
WITH_HIPCC = """\
    cmake_minimum_required(VERSION 3.21)
    project(demo CXX)
    add_library(demo SHARED gpu.cpp)
    install(TARGETS demo)
"""
# A part of the compiler that no argument shows: it changes each object after clang has written it.
ADDITION = """mkdir -p llvm/bin/driver.d lib; echo {} >lib/mark
cat >llvm/bin/driver.d/mark.sh <<'END'
case " $* " in *" -### "* | *" -E "*) ;; *" -c "*)
    "$sdk/lib/llvm/bin/clang-plain" "$@" && exec sed -i "s/@0@/@$(cat "$sdk/lib/mark")@/" main.o ;;
esac
END"""


@pytest.fixture
def real(real, tmp_path):
    del real.env["CCACHE_DISABLE"]
    real.env["CCACHE_DIR"] = str(tmp_path)
    real.settings(build="demo", targets="gfx1100")
    return real


def new_to_the_store():
    return {"unique": str(uuid.uuid4())}


def test_hits_until_something_that_shapes_the_object_changes(real):
    real.upstream("demo", {"CMakeLists.txt": CMAKE, "host.c": "int host;\n", "gpu.hip": GPU, **new_to_the_store()})

    def build(answer=41, step=1, env=None):
        real.script("bitcode", BITCODE.format(answer), depends="amdclang")
        real.recipe("demo", depends=["hip", "bitcode"], gpu=True, cmake={}, env=env or {})
        real.run("apply-patches", "demo")
        write(real.source("demo", "step.h"), f"#define STEP {step}\n")
        write(real.source("demo", "unique"), new_to_the_store()["unique"])
        real.run("test", "demo")
        calls = (real.root / "builddir/demo/ccache.log").read_text()
        hits = sorted(re.findall(r"^# .*(host\.c|gpu\.hip)\n[^#]*_cache_hit$", calls, re.MULTILINE))
        return hits, (real.root / "builddir/demo/build/CMakeFiles/demo.dir/gpu.hip.o").read_bytes()

    hits, first = build()
    assert hits == [] and build() == (["gpu.hip", "host.c"], first)
    for change in ({"answer": 42}, {"step": 2}, {"env": {"CCC_OVERRIDE_OPTIONS": "+-O1"}}):
        hits, changed = build(**change)
        assert "gpu.hip" not in hits and changed != first, change


def test_an_edit_to_a_header_that_only_the_gpu_pass_includes_is_built(real):
    real.upstream("demo", {"CMakeLists.txt": CMAKE, "host.c": "int host;\n", "gpu.hip": GPU, "step.h": ""})
    real.script("bitcode", BITCODE.format(41), depends="amdclang")
    real.recipe("demo", depends=["hip", "bitcode"], gpu=True, cmake={})
    compiled, objects = real.root / "builddir/demo/build/CMakeFiles/demo.dir/gpu.hip.o", []
    real.run("apply-patches", "demo")
    for step in (1, 2):
        write(real.source("demo", "step.h"), f"#define STEP {step}  // {uuid.uuid4()}, so that no store has it\n")
        real.run("test", "demo")
        objects.append(compiled.read_bytes())
    assert objects[0] != objects[1]


def test_a_new_target_reaches_a_project_whose_compiler_is_hipcc(real):
    kernel = "#include <hip/hip_runtime.h>\n__global__ void k(int *x) { *x = 1; }\n"
    real.upstream("demo", {"CMakeLists.txt": WITH_HIPCC, "gpu.cpp": kernel, **new_to_the_store()})
    real.recipe("demo", depends="hip", gpu=True, cmake={"CMAKE_CXX_COMPILER": "${ROCM_PATH}/bin/hipcc"})
    for target in ("gfx1031", "gfx1100"):
        real.run("build", "--gfx", target)
        with (real.sdk / "lib/libdemo.so").open("rb") as library:
            assert set(targets_in(library)) == {target}


def test_a_change_anywhere_in_a_part_of_the_compiler_counts(real):
    real.upstream("demo", {"main.c": 'char text[] = "@0@";\n', **new_to_the_store()})
    install = '"$CC" -c "$SOURCE_DIR/main.c"; cp main.o "$INSTALL_DIR"'
    real.recipe("demo", depends=["amdclang", "addition"], compiler="sdk", script={"install": install})
    for mark in (1, 2):
        real.script("addition", ADDITION.format(mark))
        real.build()
        assert f"@{mark}@".encode() in (real.sdk / "main.o").read_bytes()
