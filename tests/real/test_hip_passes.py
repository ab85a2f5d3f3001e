"""With `compile` rules, HIP files are compiled pass by pass, and the program is as if clang had done it all."""

import re
import uuid

import pytest
from harness import write

from rocmbuild.gpu.code_objects import targets_in

CMAKE = """\
    cmake_minimum_required(VERSION 3.21)
    project(demo HIP)
    add_library(parts STATIC left.hip right.hip)
    add_executable(demo main.hip)
    target_link_libraries(demo parts)
    install(TARGETS demo)
"""
# The two files have the same static names, so they are compiled together only where NAME differs.
PART = """\
    #include <hip/hip_runtime.h>
    static __device__ int step{name} = {step};
    static __global__ void add{name}(int *x) {{ *x += step{name}; }}
    void {function}(int *x) {{ add{name}<<<1, 1>>>(x); }}
"""
MAIN = """\
    #include <hip/hip_runtime.h>
    #include <cstdio>
    void left(int *), right(int *);
    int main() {
      int *x;
      if (hipHostMalloc(&x, sizeof *x)) return 1;
      *x = 0, left(x), right(x);
      return hipDeviceSynchronize() || !std::printf("the sum is %d\\n", *x);
    }
"""
RULE = {"files": "*", "group": 2, "headers": "hip/hip_runtime.h"}


@pytest.fixture
def real(real, tmp_path):
    del real.env["CCACHE_DISABLE"]
    real.env["CCACHE_DIR"] = str(tmp_path)
    real.settings(build="demo")
    return real


def demo(real, names=("", ""), flags="", **keys):
    files = {"CMakeLists.txt": CMAKE, "main.hip": MAIN, "unique": str(uuid.uuid4())}
    for function, name, step in zip(("left", "right"), names, (1, 20), strict=True):
        files[f"{function}.hip"] = PART.format(function=function, name=name, step=step)
    real.upstream("demo", files)
    real.recipe("demo", depends=["hip", "gpu_emulator"], gpu=True, cmake={"CMAKE_HIP_FLAGS": flags}, **keys)


def total(real, target):
    return re.search(r"the sum is (\d+)", real.run("run", "--emulate", target, "--", real.sdk / "bin/demo"))[1]


def passes(real):
    work = real.json("times", "demo")
    return {
        " ".join(each["files"]): list(each["seconds"]) for each in work if each["files"][0] in ("left.hip", "main.hip")
    }


def test_a_second_target_costs_only_its_own_code(real):
    demo(real, names="AB", compile=[RULE])
    real.run("build", "--gfx", "gfx1100")
    assert passes(real) == {"left.hip right.hip": ["host", "gfx1100"], "main.hip": ["host"]}
    assert "compiled again" not in real.run("log", "demo")
    real.run("build", "--gfx", "gfx1100,gfx906:xnack-")
    calls = re.findall(
        r"^# (.*)\n[^#]*^cache_miss$", (real.root / "builddir/demo/ccache.log").read_text(), re.MULTILINE
    )
    assert len([call for call in calls if "/parts/" in call or "/source/" in call]) == 1
    with (real.sdk / "bin/demo").open("rb") as program:
        assert set(targets_in(program)) == {"gfx1100", "gfx906:xnack-"}
    assert total(real, "gfx1100") == total(real, "gfx906") == "21"


@pytest.mark.parametrize("flags", ["--offload-compress", "-fgpu-rdc", "-Werror -Xarch_host -fsanitize=undefined"])
def test_files_with_the_same_static_names_keep_their_own(real, flags):
    demo(real, flags=flags, compile=[RULE])
    real.run("build", "--gfx", "gfx1100")
    assert total(real, "gfx1100") == "21"


def test_an_error_in_the_gpus_pass_fails_the_build(real):
    demo(real, compile=[{"files": "*"}])
    real.run("apply-patches", "demo")
    file = real.source("demo", "left.hip")
    write(file, file.read_text() + "#ifdef __HIP_DEVICE_COMPILE__\n#error only here\n#endif\n")
    assert f"{file}:6:" in real.run("build", "--gfx", "gfx1100", status=1)


def test_one_file_can_be_compiled_twice_with_other_flags(real):
    real.upstream("demo", {"part.hip": PART.format(function="NAME", name="", step=1), "unique": str(uuid.uuid4())})
    script = """for name in left right; do
          hipcc --offload-arch=gfx1100 -fPIC -DNAME=$name -c "$SOURCE_DIR/part.hip" -o part.o
          mv part.o $name.o
        done
        hipcc -shared left.o right.o -o "$INSTALL_DIR/libparts.so"
    """
    real.recipe("demo", depends="hip", gpu=True, compile=[{"files": "*"}], script={"install": script})
    real.run("build", "--gfx", "gfx1100")
    assert (real.sdk / "libparts.so").read_bytes().count(b"__CLANG_OFFLOAD_BUNDLE__") == 2
