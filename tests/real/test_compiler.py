"""The SDK's compiler gives the CPU's answers, by every way to it. `--seeds 200` tries many more programs."""

import random
import re
import subprocess

import generated_programs
import pytest
from compiler_cases import FLAGS, KNOWN_FAULTS, ONLY_KERNELS, Cases
from emulation import emulate, run
from harness import write

PLAIN = "lib/llvm/bin/clang-plain"
GPU_AS_TARGET = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib"]
KERNEL = """#include <hip/hip_runtime.h>
__global__ void answer(int *out) { *out = 42; }
int main() {
  int *d, h = 0;
  if (hipMalloc(&d, 4)) return 2;
  answer<<<1, 1>>>(d);
  return hipMemcpy(&h, d, 4, hipMemcpyDeviceToHost) || h != 42;
}"""


@pytest.fixture(scope="module")
def known(sdk, tmp_path_factory):
    return Cases(sdk, tmp_path_factory.mktemp("known"), KNOWN_FAULTS)


@pytest.fixture(scope="module")
def seeds(request):
    return request.config.getoption("--seeds")


@pytest.mark.parametrize("setting", ["gfx1100 -O0", "gfx1100 -O3", "gfx1031 -Oz", "gfx803 -O1", "gfx1201 -O2"])
def test_the_known_faults_are_corrected(known, setting):
    assert known.wrong_when_compiled(*setting.split()) == []


def test_llvm_alone_still_needs_each_correction(known):
    """When a newer LLVM fails this, the correction can go."""
    needed = {
        "gfx1151 -O0": ["remainder_of_nearly_2_to_32", "bytes_of_a_long_reversed"],
        "gfx803 -O2": ["saturated_sum_with_a_constant"],
        "gfx900 -O2": ["high_byte_of_a_short_widened"],
        "gfx1031 -O2": [
            *("quotient_of_24_bits", "short_minimum_over_minus_one", "int_minimum_over_minus_one", "union_returned"),
            *("masked_product_plus_a_long", "sign_bytes_under_another_number", "carry_of_a_sum_plus_a_carry"),
            *("or_of_pairs_with_all_ones", "shared_memory_read_before_a_barrier", "products_of_ten_bits"),
            *("byte_products_less_a_number", "byte_products_added_to_a_long"),
        ],
    }
    for setting, names in needed.items():
        wrong = "\n".join(known.wrong_when_compiled(*setting.split(), compiler=PLAIN))
        assert [name for name in names if f"_{name}(" not in wrong] == []
    with pytest.raises(AssertionError, match="Unsupported instruction"):
        known.wrong_when_compiled("gfx1100", "-O2", "-fno-crash-diagnostics", compiler=PLAIN)


@pytest.mark.parametrize("flags", ["-O2", "-O2 -fgpu-rdc", "-O0 -fgpu-rdc", "-O2 --offload-new-driver"])
def test_hipcc_corrects_them(known, tmp_path, flags):
    hipcc = [known.sdk / "bin/hipcc", "--offload-arch=gfx1100", "-fPIC", *FLAGS, *flags.split()]
    run(*hipcc, "-DWITH_HIP_HEADERS", "-c", "-xhip", known.source, "-o", tmp_path / "cases.o")
    run(*hipcc, "-shared", tmp_path / "cases.o", "-o", tmp_path / "cases.so")
    assert known.wrong("gfx1100", "library", tmp_path / "cases.so") == []


@pytest.mark.parametrize("flags", ["-O3", "-O0", "-O3 -fgpu-rdc"])
def test_hiprtc_corrects_them(known, flags):
    assert known.wrong("gfx1100", "hiprtc", *FLAGS, *flags.split()) == []


def test_a_link_for_the_gpu_alone_corrects_them(known, tmp_path):
    run(known.sdk / "bin/amdclang", *GPU_AS_TARGET, *FLAGS, "-O2", "-flto", "-xcl", known.source, cwd=tmp_path)
    assert known.wrong("gfx1100", "code-object", tmp_path / "a.out") == []


@pytest.mark.parametrize("setting", ["gfx1100 -O0", "gfx1100 -O2", "gfx900 -O2"])
def test_generated_programs(sdk, tmp_path, seeds, setting):
    cases = Cases(sdk, tmp_path, generated_programs.programs(range(2 * seeds)))
    assert cases.wrong_when_compiled(*setting.split()) == []


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Oz"])
def test_divisions_of_every_width_and_sign(sdk, tmp_path, seeds, level):
    every = list(generated_programs.divisions())
    chosen = random.Random(level).sample(every, min(10 * seeds, len(every)))
    cases = Cases(sdk, tmp_path, generated_programs.HEADER + "".join(chosen))
    assert cases.wrong_when_compiled("gfx1100", level) == []


def instructions(compiler, source):
    listing = run(compiler, *GPU_AS_TARGET, "-O3", "-S", "-o-", "-xc", "-", input=source)
    return re.findall(r"^\t([vs]_.*)", listing, re.MULTILINE)


def test_divisions_that_cannot_go_wrong_are_left_as_they_are(sdk):
    source = """
    int ints(int a, int b) { return a / b + a % b; }
    unsigned constant(unsigned a) { return a / 7; }
    unsigned shorts(unsigned short a, unsigned short b) { return a / b; }
    int short_by_count(short a, unsigned char b) { return a / b; }
    unsigned long widened(unsigned a, unsigned b) { return (unsigned long)a / b; }"""
    assert instructions(sdk / "bin/amdclang", source) == instructions(sdk / PLAIN, source) != []


def test_a_sum_of_byte_products_is_still_one_instruction(sdk):
    products = " + ".join(f"(a >> {place} & 255) * (b >> {place} & 255)" for place in (0, 8, 16, 24))
    source = f"unsigned f(unsigned a, unsigned b, unsigned c) {{ return {products} + c; }}"
    code = instructions(sdk / "bin/amdclang", source)
    assert code == instructions(sdk / PLAIN, source) and any(line.startswith("v_dot4") for line in code)


@pytest.mark.parametrize(
    "source", ["int f(short a, short b) { return a / b; }", "long f(int a, int b) { return (long)a / b; }"]
)
def test_narrow_signed_divisions_stay_short(sdk, source):
    assert len(instructions(sdk / "bin/amdclang", source)) <= 1.3 * len(instructions(sdk / PLAIN, source))


UNION = """#define DEVICE __attribute__((device))
union Cell { struct { char tag; int a, b; } tagged; unsigned words[WORDS]; };
struct Pair { char tag; int a, b; };
DEVICE unsigned first(TYPE);
extern DEVICE unsigned (*pointer)(TYPE);
"""
CALLEE = UNION + "DEVICE unsigned first(TYPE x) { return *(char *)&x; }\nDEVICE unsigned (*pointer)(TYPE) = first;"
CALLER = UNION + "__attribute__((global)) void caller(TYPE *in, unsigned *out) { *out = CALL(*in); }"


def bitcode(sdk, compiler, path, text, *macros):
    flags = [*ONLY_KERNELS, "--offload-arch=gfx1100", "-O2", "-fgpu-rdc", "-c", *(f"-D{macro}" for macro in macros)]
    run(sdk / compiler, *flags, write(path.with_suffix(".hip"), text), "-o", path)
    return path


@pytest.mark.parametrize("plain_one", ["caller", "callee"])
@pytest.mark.parametrize(
    ("macros", "status"),
    [
        ("TYPE=Cell WORDS=3 CALL=first", 1),
        ("TYPE=Cell WORDS=1000 CALL=first", 1),
        ("TYPE=Cell WORDS=3 CALL=pointer", 1),
        ("TYPE=Pair WORDS=3 CALL=first", 0),
    ],
)
def test_objects_that_pass_a_union_differently_do_not_link(sdk, tmp_path, plain_one, macros, status):
    objects = [
        bitcode(sdk, PLAIN if name == plain_one else "bin/amdclang", tmp_path / f"{name}.o", text, *macros.split())
        for name, text in (("caller", CALLER), ("callee", CALLEE))
    ]
    output = run(sdk / "bin/amdclang", *GPU_AS_TARGET, "-O2", *objects, cwd=tmp_path, status=status)
    assert (f"Compile '{'caller' if plain_one == 'caller' else 'first'}(" in output) == bool(status)


def test_hiprtc_does_not_link_them_either(sdk, tmp_path):
    callee = bitcode(sdk, PLAIN, tmp_path / "callee.bc", CALLEE, "TYPE=Cell", "WORDS=3")
    caller = f"""#include "case.h"
#ifdef __HIP__
{UNION}
#else
#define first(cell) a
#endif
CASE(call) {{ return (u8)first((Cell{{.words = {{(u8)a}}}})); }}"""
    cases, flags = Cases(sdk, tmp_path, caller), ["-fgpu-rdc", "-DTYPE=Cell", "-DWORDS=3"]
    with pytest.raises(AssertionError, match="hiprtcLinkComplete"):
        cases.wrong("gfx1100", "hiprtc", *flags, callee)
    bitcode(sdk, "bin/amdclang", callee, CALLEE.replace("char *", "unsigned char *"), "TYPE=Cell", "WORDS=3")
    assert cases.wrong("gfx1100", "hiprtc", *flags, callee) == []


@pytest.mark.parametrize("driver", ["amdclang", "clang++"])
def test_the_drivers_in_lib_llvm_find_rocm_and_take_parallel_jobs(sdk, tmp_path, driver):
    flags = ["-Werror", "-parallel-jobs=2", "--offload-arch=gfx1100"]
    run(sdk / "lib/llvm/bin" / driver, *flags, write(tmp_path / "x.hip", KERNEL), cwd=tmp_path)
    emulate(sdk, "gfx1100", tmp_path / "a.out")


@pytest.mark.parametrize("flag", ["-flto", "-flto=thin"])
def test_link_time_optimisation_needs_no_plugin(sdk, tmp_path, flag):
    run(sdk / "bin/hipcc", flag, "--offload-arch=gfx1100", write(tmp_path / "x.hip", KERNEL), cwd=tmp_path)
    assert b"LLD" in (tmp_path / "a.out").read_bytes()
    emulate(sdk, "gfx1100", tmp_path / "a.out")


@pytest.mark.parametrize("sanitizer", [[], ["-fsanitize=address"], ["-Xarch_host", "-fsanitize=address"]])
def test_the_gpus_pass_keeps_its_flags_without_a_sanitizer(sdk, tmp_path, sanitizer):
    write(tmp_path / "x.hip", "static_assert(GIVEN && __OPTIMIZE__);\nint read(int *x) { return *x; }\n")
    flags = ["-Werror", "-DGIVEN=1", "-O2", *sanitizer, "-fno-gpu-sanitize", "--offload-arch=gfx1100"]
    run(sdk / "bin/amdclang++", *flags, "-c", "x.hip", cwd=tmp_path)
    assert (b"__asan_report" in (tmp_path / "x.o").read_bytes()) == bool(sanitizer)


@pytest.mark.parametrize("between", [[], ["-O2"]])
def test_a_later_flag_brings_the_gpus_sanitizer_back(sdk, tmp_path, between):
    flags = ["-fsanitize=address", "-fno-gpu-sanitize", *between, "-fgpu-sanitize", "--offload-arch=gfx906:xnack+"]
    command = [sdk / "bin/amdclang++", *flags, "-nogpulib", "-###", "-c", write(tmp_path / "x.hip", "")]
    jobs = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    assert ["-fsanitize=address" in job for job in jobs if '"-fcuda-is-device"' in job] == [True]


def test_the_device_libraries_work_without_optimisation(sdk, tmp_path):
    votes = "*out = __syncthreads_count(threadIdx.x < 40) + __syncthreads_or(threadIdx.x == 99) + __syncthreads_and(1);"
    source = write(tmp_path / "x.hip", KERNEL.replace("*out = 42;", votes).replace("1, 1", "1, 100"))
    targets = ["gfx906", "gfx1031", "gfx1201"]
    run(sdk / "bin/hipcc", "-O0", f"--offload-arch={','.join(targets)}", source, cwd=tmp_path)
    for target in targets:
        emulate(sdk, target, tmp_path / "a.out")


def test_hipcc_takes_parallel_jobs(sdk, tmp_path):
    write(tmp_path / "a b.hip", "")
    flags = ["-###", "-parallel-jobs=3", "--offload-new-driver", "--offload-arch=gfx1100"]
    assert "--wrapper-jobs=3" in run(sdk / "bin/hipcc", *flags, "a b.hip", cwd=tmp_path)
