"""Faults of the pinned HIP, ROCR, rocminfo and rocPRIM that our patches cure, shown by kernels on emulated GPUs."""

import subprocess
from pathlib import Path

import pytest
from harness import ROOT

SOURCES = Path(__file__).with_name("faults")
TARGETS = ["gfx950", "gfx1100", "gfx1151"]
WAVE_SUM = """extern "C" __global__ void k(int *out) {
  int sum = 1;
  for (int distance = warpSize / 2; distance; distance /= 2) sum += __shfl_down(sum, distance);
  if (threadIdx.x == 0) *out = sum;
}"""
NODE = '"$GPU_EMULATOR_ROOT/sys/devices/virtual/kfd/kfd/topology/nodes/1/properties"'


def run(*command):
    done = subprocess.run(command, env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def hipcc(built, tmp_path_factory):
    def hipcc(source, *flags):
        program = tmp_path_factory.mktemp("faults") / "program"
        run(built / "sdk/bin/hipcc", *flags, SOURCES / source, "-o", program)
        return program

    return hipcc


@pytest.fixture(scope="module")
def on(built):
    return lambda gpus, *command: run(built / "sdk/bin/gpu-emulator", *gpus.split(), "--", *command)


@pytest.fixture(scope="module")
def wave_sum(hipcc):
    return hipcc("wave_sum.hip", f"--offload-arch={','.join(TARGETS)}")


@pytest.fixture(scope="module")
def host(hipcc):
    return hipcc("host.cpp", "--offload-host-only", "-lhiprtc", "-ldl")


def test_hip_finds_a_gfx950(on, wave_sum):
    assert on("gfx950", wave_sum, "0") == "64"


def test_rocprim_serves_gfx950(on, hipcc):
    assert on("gfx950", hipcc("scan.hip", "--offload-arch=gfx950")) == str(sum(range(10001)))


def test_warp_size_follows_the_compilers_flag(on, hipcc, wave_sum):
    assert on("gfx1100", wave_sum, "0") == "32"
    assert on("gfx1100", hipcc("wave_sum.hip", "--offload-arch=gfx1100", "-mwavefrontsize64"), "0") == "64"


def test_warp_size_follows_hiprtcs_flag(on, host):
    assert on("gfx1100", host, "compile", WAVE_SUM) == "32"
    assert on("gfx1100", host, "compile", WAVE_SUM, "-mwavefrontsize64") == "64"


def test_a_gpu_with_code_runs_behind_one_without(on, wave_sum):
    assert on("gfx1036 gfx1100", wave_sum, "1") == "32"
    with pytest.raises(AssertionError, match="hipGetLastError"):
        on("gfx1036 gfx1100", wave_sum, "0")


@pytest.mark.parametrize("bundle", ["--no-offload-compress", "--offload-compress"])
def test_a_library_loaded_late_runs_beside_a_gpu_without_code(on, hipcc, host, bundle):
    library = hipcc("wave_sum.hip", "--offload-arch=gfx1100", "-shared", "-fPIC", bundle)
    assert on("gfx1100 gfx1036", host, "late", library, "0") == "32"


@pytest.mark.parametrize("driver", ["old", "new"])
def test_gfx1151_gets_a_queue_from_old_and_new_kernels(on, wave_sum, driver):
    assert on(f"--driver {driver} gfx1151", wave_sum, "0") == "32"


def test_generic_code_runs_on_the_newest_of_its_family(on, hipcc):
    program = hipcc("wave_sum.hip", "--offload-arch=gfx11-generic", "-mcode-object-version=6")
    assert [on(target, program, "0") for target in ("gfx1152", "gfx1153")] == ["32", "32"]


def test_hiprtc_takes_standard_headers(on, host):
    source = """#include <stdint.h>
    #include <cstdint>
    #include <cstdlib>
    #include <limits>
    #include <type_traits>
    extern "C" __global__ void k(int32_t *out) {
      static_assert(std::is_same<std::make_unsigned_t<int16_t>, std::uint16_t>::value && sizeof(int64_t) == 8, "");
      *out = std::numeric_limits<int8_t>::max() + int(__half2float(__float2half(1.f)) * make_float2(2, 3).y);
    }"""
    assert on("gfx1100", host, "compile", source) == "130"


def test_hiprtc_keeps_its_own_definitions_for_programs_without_headers(on, host):
    """PyTorch's run-time kernels are written this way."""
    source = """typedef long long int int64_t;
    typedef signed char int8_t;
    namespace std { template <class T> struct is_number : is_arithmetic<T> {}; }
    extern "C" __global__ void k(int *out) {
      *out = std::is_number<int64_t>::value + std::is_same<int, int32_t>::value;
    }"""
    assert on("gfx1100", host, "compile", source) == "2"


def test_hiprtc_links_bitcode(on, host):
    assert on("gfx1201", host, "link", WAVE_SUM) == "32"


def test_a_batch_of_stream_operations_runs(on, host):
    """The wrong size of its count had no effect at run time, so this passes without the patch too."""
    assert on("gfx1100", host, "batch") == "42"


def test_a_refused_queue_is_named(on, wave_sum):
    """The emulated driver checks a queue against the size that it published first, as a real one would."""
    script = f"sed -i 's/^ctl_stack_size .*/ctl_stack_size 65536/' {NODE}; \"$0\" 0 2>&1; echo status $?"
    output = on("gfx1100", "sh", "-c", script, wave_sum).splitlines()
    assert "refused to create a compute queue" in output[0]
    assert output[-1] == "status 1"


def test_rocminfo_accepts_a_driver_that_is_built_into_the_kernel(built, on):
    script = 'rm "$GPU_EMULATOR_ROOT/sys/module/amdgpu/initstate" && "$0"'
    assert "gfx1100" in on("gfx1100", "sh", "-c", script, built / "sdk/bin/rocminfo")


def test_rocminfo_prints_the_whole_pci_address(built, on):
    script = f"sed -i 's/^location_id .*/location_id {1 << 28 | 256}/' {NODE} && \"$0\""
    assert str(1 << 28 | 256) in on("gfx1100", "sh", "-c", script, built / "sdk/bin/rocminfo")


def test_only_gfx8_lets_freed_addresses_rest(on, hipcc):
    # The emulator turns ROCR's pool off, and delays the reuse of addresses itself.
    program = ["env", "HSA_DISABLE_FRAGMENT_ALLOCATOR=0", hipcc("reuse.cpp", "--offload-host-only")]
    assert on("gfx803", *program) == "200"
    assert int(on("gfx1100", *program)) < 10


def test_a_code_object_that_was_cut_short_is_refused(on, hipcc, host, tmp_path):
    for form in ("--no-gpu-bundle-output", "--no-offload-compress", "--offload-compress"):
        whole = hipcc("wave_sum.hip", "--offload-arch=gfx1100", "--offload-device-only", "-c", form)
        code = whole.read_bytes()
        parts = {tmp_path / str(size): size for size in (20, 200, len(code) // 2, len(code) - 16)}
        for path, size in parts.items():
            path.write_bytes(code[:size])
        assert on("gfx1100", host, "load", whole, *parts).split() == ["hipSuccess", *["hipErrorInvalidImage"] * 4]


def test_buffered_printf_prints_what_the_hosts_does(on, hipcc):
    flags = ["-std=c++20", "-w", "--offload-arch=gfx1100", "-mprintf-kind=buffered", "-lhiprtc"]
    program = hipcc(ROOT / "recipes/runtime/hip/fixes.hip", f"-I{ROOT}/recipes/tests", *flags)
    assert on("gfx1100", program, "formats") == "ok formats"
