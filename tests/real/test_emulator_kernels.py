"""Kernels on emulated GPUs give the CPU's numbers."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from emulation import compile_program, emulate, passed

from rocmbuild.gpu.targets import known_targets

GENERATIONS = ["gfx803", "gfx90a", "gfx1030", "gfx1100", "gfx1201"]
# Each of these has instructions or a start-up of its own besides.
VARIANTS = ["gfx900", "gfx950"]
BASICS = ["fill", "copy", "compiled", "hiprtc"]
FEATURES = "streams graphs lds atomics scratch maths half lanes grids unaligned buffers"
WITHOUT_AVX2 = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}


@pytest.fixture(scope="module")
def program(sdk, tmp_path_factory):
    """Gives a program by its name. All are compiled in the background from the start, since that takes the longest."""
    exact = ["-ffp-contract=off", "-fno-gpu-flush-denormals-to-zero"]
    builds = {
        "basics": ("basics", known_targets(), "-lhiprtc"),
        "features": ("features", GENERATIONS + VARIANTS),
        "expressions": ("expressions", GENERATIONS + VARIANTS, *exact),
        "matrices": ("matrices", ["gfx906", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"]),
        "matrices in waves of 64": ("matrices", ["gfx1100", "gfx1201"], "-mwavefrontsize64"),
        "primitives": ("primitives", GENERATIONS),
    }
    pool = ThreadPoolExecutor(1)
    jobs = {
        name: pool.submit(compile_program, sdk, tmp_path_factory.mktemp("program"), *build)
        for name, build in builds.items()
    }
    yield lambda name: jobs[name].result()
    pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("target", known_targets())
def test_copies_fills_and_kernels_on_every_target(sdk, program, target):
    output = emulate(sdk, target, program("basics"))
    assert re.match(rf"device {target}\S*: emulated {target}\n", output)
    assert passed(output) == BASICS


def test_several_gpus_come_in_their_order_and_with_their_features(sdk, program):
    output = emulate(sdk, "gfx1201 gfx906:sramecc-:xnack- gfx1036", program("basics"))
    assert re.findall(r"device (\S+):", output) == ["gfx1201", "gfx906:sramecc-:xnack-", "gfx1036"]
    assert passed(output) == [*BASICS, *BASICS, "peer", *BASICS, "peer"]


@pytest.mark.parametrize("options", [*GENERATIONS, *VARIANTS, "--seed 1 gfx1100", "gfx90a:xnack+"])
def test_features(sdk, program, options):
    output = emulate(sdk, options, program("features"))
    assert passed(output) == FEATURES.split()
    assert "printf from thread 300: 110.00 text\n" in output


@pytest.mark.parametrize("target", GENERATIONS + VARIANTS)
def test_expressions(sdk, program, target):
    assert len(passed(emulate(sdk, target, program("expressions")))) > 600


@pytest.mark.parametrize(
    ("name", "target", "dot", "wmma", "mfma"),
    [
        ("matrices", "gfx906", 8, 0, 0),
        ("matrices", "gfx942", 8, 0, 13),
        ("matrices", "gfx950", 9, 0, 14),
        ("matrices", "gfx1030", 8, 0, 0),
        ("matrices", "gfx1100", 11, 9, 0),
        ("matrices", "gfx1201", 11, 12, 0),
        ("matrices in waves of 64", "gfx1100", 11, 9, 0),
        ("matrices in waves of 64", "gfx1201", 11, 12, 0),
    ],
)
def test_dot_products_and_matrix_instructions(sdk, program, name, target, dot, wmma, mfma):
    forms = passed(emulate(sdk, target, program(name)))
    assert [sum(kind in form for form in forms) for kind in ("dot", "wmma", "mfma")] == [dot, wmma, mfma]
    assert ("float8" in forms) == (target in ("gfx942", "gfx950", "gfx1201"))


@pytest.mark.parametrize("name", ["expressions", "matrices"])
def test_on_a_cpu_without_avx2(sdk, program, name):
    output = emulate(sdk, "gfx1201", program(name), env=WITHOUT_AVX2 | {"LD_DEBUG": "libs"})
    assert set(re.findall(r"calling init: \S*/(\S+)/libgpu_emulator_device", output)) == {"gpu_emulator"}
    assert passed(output)


@pytest.mark.parametrize("options", [*GENERATIONS, "--seed 1 gfx1100"])
def test_rocprim(sdk, program, options):
    assert passed(emulate(sdk, options, program("primitives"))) == ["scan", "reduce", "sort"]
