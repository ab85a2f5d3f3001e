"""The compiler's corrections also reach OpenCL and OpenMP offload."""

import pytest
from compiler_cases import FLAGS, KNOWN_FAULTS, Cases
from emulation import emulate, run
from harness import write

OPENMP = """#pragma omp begin declare target
#include "cases.h"
#pragma omp end declare target
#include <omp.h>
#include <stdio.h>
#define COMPARE(name) { \\
  u64 got[6], on_gpu = 0; \\
  _Pragma("omp target teams distribute parallel for map(from: got, on_gpu)") \\
  for (int i = 0; i < 6; i++) got[i] = name(in[i][0], in[i][1], in[i][2]), on_gpu = !omp_is_initial_device(); \\
  for (int i = 0; i < 6; i++) \\
    if (!on_gpu || got[i] != name(in[i][0], in[i][1], in[i][2])) wrong = printf("wrong " #name "\\n"); }
int main() {
  u64 in[6][3] = {{0xfffffe, 3, 0}, {-32768, -1, 1}, {-2147483648, -1, 1}, {-1, 1, 0}, {-1, -1, -1}, {-128, 1, 1}};
  int wrong = 0;
  CASES
  return wrong != 0;
}"""


@pytest.mark.parametrize("flags", ["", "-cl-opt-disable", "-cl-std=CL2.0"])
def test_opencl(built, require, tmp_path, flags):
    require("opencl")
    assert Cases(built / "sdk", tmp_path, KNOWN_FAULTS).wrong("gfx1100", "opencl", "-w", flags) == []


def test_openmp_offload(built, require, tmp_path):
    require("openmp_offload")
    cases = Cases(built / "sdk", tmp_path, KNOWN_FAULTS)
    write(tmp_path / "x.c", OPENMP.replace("CASES", "\n".join(f"COMPARE({name})" for name in cases.names)))
    run(cases.sdk / "bin/amdclang", *FLAGS, "-O2", "-fopenmp", "--offload-arch=gfx1100", "x.c", cwd=tmp_path)
    emulate(cases.sdk, "gfx1100", tmp_path / "a.out")
