"""Debian's builds of rocRAND's own tests pass on the emulator, with the SDK's rocRAND and HIP under them."""

import re
import shutil

import debian_sid
import pytest
from emulation import built_target, emulate

DEBIANS_TARGETS = "gfx803 gfx900 gfx906 gfx908 gfx90a gfx1010 gfx1030 gfx1100 gfx1101 gfx1102"
THREEFRY = [f"threefry{shape}_20" for shape in ("2x32", "2x64", "4x32", "4x64")]
DEVICE_GENERATORS = ["lfsr113", "mrg", "mtgp32", "philox4x32_10", "sobol32", "sobol64", "xorwow", *THREEFRY]
# Each of the package's other programs takes over half a minute, or launches no kernel.
PROGRAMS = [
    *(f"kernel_{name}" for name in DEVICE_GENERATORS),
    *(f"{name}_qrng" for name in ("sobol32", "sobol64", "scrambled_sobol32", "scrambled_sobol64")),
    "config_dispatch",
    "mtgp32_prng",
    "threefry2x32_20_prng",
]
SLOW_CASES = "*kernel*_range"


@pytest.fixture(scope="module")
def debian(built, tmp_path_factory):
    if built_target(built / "sdk") not in DEBIANS_TARGETS.split():
        pytest.skip("Debian's test programs have no code for this SDK's first target")
    if not shutil.which("apt-get"):
        pytest.skip("Debian's test programs come through apt")
    return debian_sid.unpack(tmp_path_factory.mktemp("debian"), "librocrand1-tests=6.4.*")


@pytest.mark.parametrize("name", PROGRAMS)
def test_rocrand(built, debian, name):
    sdk, program = built / "sdk", debian / f"usr/libexec/rocm/librocrand1-tests/test_rocrand_{name}"
    output = emulate(sdk, built_target(sdk), *debian_sid.loader(debian, sdk), program, f"--gtest_filter=-{SLOW_CASES}")
    assert re.search(r"PASSED +\] [1-9]", output)
