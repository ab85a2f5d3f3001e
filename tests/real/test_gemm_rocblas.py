"""The tiled kernels in a rocBLAS that babs built, on an emulated GPU. `.ci/long` builds one."""

import itertools
import json
import mmap
import random
import re
import struct
import subprocess
import sys
from collections import defaultdict

import debian_sid
import gemm_programs
import pytest
from gemm_programs import LAYOUTS, Product, random_product, run_checked
from harness import BABS


@pytest.fixture(scope="module")
def sdk(built, require):
    require("rocBLAS", "rocm_smi_lib")  # Debian's tests link the second
    return built / "sdk"


@pytest.fixture(scope="module")
def target(sdk):
    return (sdk / ".info/gpu-targets").read_text().split()[0]


@pytest.fixture(scope="module")
def program(sdk, tmp_path_factory):
    return gemm_programs.build_with_rocblas(sdk, tmp_path_factory.mktemp("gemm"))


def products():
    chance = random.Random(0)
    for type_, layout in itertools.product(gemm_programs.OUTPUTS, LAYOUTS):
        for most in (8, 96, 300):
            yield random_product(chance, type_, layout, *(chance.randint(1, most) for _ in "mnk"))
        yield random_product(chance, type_, layout, 30, 20, 0, beta=2)
        yield random_product(chance, type_, layout, 30, 20, 10, alpha=0, beta=2)


def test_every_product_takes_a_tiled_kernel(sdk, target, program):
    done = run_checked(sdk, target, [program], list(products()))
    assert len(done.dispatches) >= len(done.answers)
    assert all("5tiled" in dispatch["symbol"] for dispatch in done.dispatches)


@pytest.mark.parametrize(("most_scratch", "launches"), [(-1, 2), (2**20, 2), (256, 1)])
def test_a_long_k_is_cut_if_the_workspace_has_room(sdk, target, program, most_scratch, launches):
    product = Product("f32", "f32", "TN", 20, 10, 8000, beta=2, most_scratch=most_scratch)
    assert len(run_checked(sdk, target, [program], [product], check=True).dispatches) == launches


def test_the_handles_own_workspace_serves_one_stream_and_no_graph(sdk, target, tmp_path):
    done = gemm_programs.run(
        sdk, target, [gemm_programs.build_with_rocblas(sdk, tmp_path, program=["streams.cpp"])], []
    )
    assert done.answers == ["24001"]
    assert ["add_parts" in dispatch["symbol"] for dispatch in done.dispatches] == [False, True, False, False]


def test_one_variable_brings_back_the_old_kernels(sdk, target, program):
    chosen = [Product(type_, type_, layout, 70, 40, 30, beta=2) for type_ in ("f32", "f16") for layout in LAYOUTS]
    done = run_checked(sdk, target, [program], chosen, env={"ROCBLAS_TILED_GEMM": "0"})
    assert all("rocblas_gemm_batched" in dispatch["symbol"] for dispatch in done.dispatches)


def test_bench_refuses_an_emulated_gpu_and_says_when_there_is_none(sdk, target):
    bench = [*BABS, "-C", sdk.parent, "bench", "products"]
    options = {"capture_output": True, "text": True, "timeout": 300}
    assert "cannot be timed" in subprocess.run([sdk / "bin/gpu-emulator", target, "--", *bench], **options).stderr
    assert "babs doctor" in subprocess.run(["env", "ROCR_VISIBLE_DEVICES=-1", *bench], **options).stderr


def test_bench_can_time_products(sdk, target, require):
    """Below the command, which would refuse the emulator."""
    require("tiled_kernels")
    script = f"""if True:
        import json, pathlib
        from rocmbuild.gpu_timing.products import describe, time_products
        from rocmbuild.gpu_timing.work import Attention, Convolution, Product
        products = [Product("f16", "TN", 99, 70, 50), Product("f32", "NT", 9, 1, 8, 2)]
        others = [Attention("f16", 1, 1, 9, 8), Convolution("f32", 1, 3, 4, 5, 3, wanted="weights")]
        run = time_products(pathlib.Path({str(sdk)!r}), 0, products, others)
        print(json.dumps([run, describe(run)]))
    """
    command = [sdk / "bin/gpu-emulator", target, "--", sys.executable, "-c", script]
    run, (title, _, rows) = json.loads(subprocess.check_output(command, timeout=300))
    assert target in title
    assert [row[0] for row in rows[:2]] == ["f16 TN 99 x 70 x 50", "f32 NT 9 x 1 x 8, 2 batches"]
    assert all(0 < row[key] < row["peak_tflops"] for row in run["results"] for key in ("tflops", "untiled_tflops"))
    assert [0 < row["tflops"] < row["peak_tflops"] for row in run["kernels"]] == [True, True]


# rocBLAS's own tests, as Debian builds them: a seeded sample of each function's quick cases, of all types.
FUNCTIONS = r"(gemm|trsm)(_batched|_strided_batched)?(_ex)?(_bad_arg)?"
CASES_EACH = 50
MOST_MULTIPLY_ADDS = 2**23


def select_cases(source, destination):
    """The file is a signature and then a record for each case, laid out in clients/include/rocblas_common.yaml."""
    by_function = defaultdict(list)
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        first = data.find(b"ROCblas\0") + 8
        size = first - 16
        for start in range(first, len(data), size):
            function, category = (x.rstrip(b"\0").decode() for x in struct.unpack_from("64s64x64s", data, start))
            if category == "quick" and re.fullmatch(FUNCTIONS, function):
                m, n, k, *_, batches = struct.unpack_from("12q", data, start + 344)
                if m * n * (k if function.startswith("gemm") else max(m, n)) * max(1, batches) <= MOST_MULTIPLY_ADDS:
                    by_function[function].append(start)
        chance = random.Random(0)
        chosen = [start for each in by_function.values() for start in chance.sample(each, min(len(each), CASES_EACH))]
        destination.write_bytes(data[:first] + b"".join(data[start : start + size] for start in chosen))
    return len(chosen)


def symbols(file, which):
    listed = subprocess.check_output(["nm", "-D", "--format=just-symbols", which, file], text=True, timeout=60)
    return {symbol for symbol in listed.split() if re.match(r"(_Z\d+)?rocblas_", symbol)}


@pytest.fixture
def debian(tmp_path):
    packages = ["librocblas4-tests", "librocblas4-tests-data", "libblas3", "libgfortran5", "libquadmath0"]
    return debian_sid.unpack(tmp_path / "debian", *packages)


@pytest.mark.timeout(3600)
def test_rocblas_passes_its_own_gemm_and_trsm_tests(sdk, target, debian, tmp_path):
    tests = debian / "usr/libexec/rocm/librocblas4-tests/rocblas-test"
    cases, stubs, report = (tmp_path / name for name in ("cases", "stubs.so", "report.json"))
    count = select_cases(debian / "usr/share/librocblas4-tests/data/rocblas_gtest.data", cases)

    # The program does not start without the functions that only Tensile brings. Calling one ends it.
    missing = symbols(tests, "--undefined-only") - symbols(sdk / "lib/librocblas.so", "--defined-only")
    assert all(re.search("tensile|_ex3|_get_solutions", symbol) for symbol in missing)
    source = "".join(f"void {symbol}() {{ __builtin_trap(); }}\n" for symbol in missing)
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", stubs], input=source, text=True, check=True, timeout=60)

    command = [*debian_sid.loader(debian, sdk), "--preload", stubs, tests, "--data", cases]
    emulator = [sdk / "bin/gpu-emulator", "--seed", "1", target, "--"]
    subprocess.run([*emulator, *command, f"--gtest_output=json:{report}"], check=True, timeout=3000)
    results = [test for suite in json.loads(report.read_text())["testsuites"] for test in suite["testsuite"]]
    assert {test["result"] for test in results} == {"COMPLETED"}
    assert len(results) > 0.8 * count  # it leaves out those that are meant for other GPUs
