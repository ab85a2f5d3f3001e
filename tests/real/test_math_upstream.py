"""Seeded samples of the solvers' and rocSPARSE's own tests, as Debian builds them, over an SDK's libraries.

The programs hold no GPU code, and so serve every target. `.ci/long` builds such an SDK.
"""

import json
import mmap
import random
import struct
import subprocess
from collections import defaultdict

import debian_sid
import pytest
from emulation import built_target

pytestmark = pytest.mark.timeout(3600)
SOLVER_LIBRARIES = ["libfmt11", "liblapack3", "libblas3", "libgfortran5", "libquadmath0"]
F32, F64 = 151, 152  # of rocsparse_datatype


def sample(groups, count):
    chance = random.Random(0)
    return [case for cases in groups.values() for case in chance.sample(cases, min(len(cases), count))]


def run_cases(sdk, command, folder):
    """Returns how many ran. All of them must pass."""
    report = folder / "report.json"
    emulator = [sdk / "bin/gpu-emulator", built_target(sdk), "--"]
    subprocess.run([*emulator, *command, f"--gtest_output=json:{report}"], check=True, timeout=3000)
    suites = json.loads(report.read_text())["testsuites"]
    return sum(test["result"] == "COMPLETED" for suite in suites for test in suite["testsuite"])


@pytest.mark.parametrize(("recipe", "also_linked"), [("rocSOLVER", "rocBLAS"), ("hipSOLVER", "hipSPARSE")])
def test_solver(built, require, tmp_path, recipe, also_linked):
    """Four small cases of each routine, except the sparse ones, which read their matrices from files."""
    require(recipe, also_linked)
    name, sdk = recipe.lower(), built / "sdk"
    debian = debian_sid.unpack(tmp_path / "debian", f"lib{name}0-tests=6.4.*", *SOLVER_LIBRARIES)
    command = [*debian_sid.loader(debian, sdk), debian / f"usr/libexec/rocm/lib{name}0-tests/{name}-test"]
    listing = [*command, "--gtest_list_tests", "--gtest_filter=checkin_lapack/*-*CSR*:*DISABLED*"]
    listed = subprocess.check_output([sdk / "bin/gpu-emulator", built_target(sdk), "--", *listing], text=True)
    by_routine, routine = defaultdict(list), None
    for line in listed.splitlines():
        if line.startswith("checkin_lapack/"):
            routine = line.split()[0]
        elif routine and line.startswith("  "):
            by_routine[routine].append(routine + line.split()[0])
    chosen = sample(by_routine, 4)
    (tmp_path / "flags").write_text(f"--gtest_filter={':'.join(chosen)}")
    assert run_cases(sdk, [*command, f"--gtest_flagfile={tmp_path}/flags"], tmp_path) == len(chosen) > 100


def select_sparse_cases(source, destination):
    """The file is a signature and then a record for each case, laid out in clients/include/rocsparse_arguments.hpp."""
    by_function = defaultdict(list)
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        first = data.find(b"ROCsparse\0") + 10
        size = first - 20
        for start in range(first, len(data), size):
            fields = struct.unpack_from("128s64s64x32s32s", data, start + 411)
            matrix_file, function, category, gpu = (field.rstrip(b"\0").decode() for field in fields)
            *sizes, matrix_type, vector_type = struct.unpack_from("3i60xi8xi", data, start)
            if (function, matrix_type, vector_type) == ("spmv_bsr", F32, F64):
                continue  # the program is not compiled for this mix
            if (category, matrix_file, gpu) == ("quick", "*", "all") and 0 < max(sizes) <= 1000:
                by_function[function].append(start)
        # For complex types, the reference code of these has the mistakes that our patches mend in the library.
        mended = {
            start
            for name in ("bsric0", "csric0", "csrsm", "spsm_csr", "spsm_coo")
            for start in by_function.get(name, ())
        }
        is_complex = {start for start in mended if struct.unpack_from("i", data, start + 92)[0] in (154, 155)}
        chosen = [start for start in sample(by_function, 4) if start not in is_complex]
        destination.write_bytes(data[:first] + b"".join(data[start : start + size] for start in chosen))
    return len(chosen)


def test_rocsparse(built, require, tmp_path):
    """Four cases of each function, on made-up matrices of at most 1,000 rows and columns."""
    require("rocSPARSE")
    sdk, cases = built / "sdk", tmp_path / "cases"
    debian = debian_sid.unpack(tmp_path / "debian", "librocsparse1-tests=6.4.*", "librocsparse1-tests-data=6.4.*")
    count = select_sparse_cases(debian / "usr/share/librocsparse1-tests/data/rocsparse_test.data", cases)
    command = [*debian_sid.loader(debian, sdk), debian / "usr/libexec/rocm/librocsparse1-tests/rocsparse-test"]
    assert run_cases(sdk, [*command, "--data", cases], tmp_path) >= count > 100
