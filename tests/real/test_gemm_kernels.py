"""The matrix kernels, compiled alone. They run with shuffled waves, and every buffer ends at unmapped memory."""

import itertools
import random
import subprocess

import gemm_programs
import pytest
from gemm_programs import LAYOUTS, Product, random_product, run, run_checked

# Each kind: GCN plain, with dot products and with packed multiply-adds; RDNA with dot products, and both WMMAs.
TARGETS = ["gfx803", "gfx906", "gfx90a", "gfx1031", "gfx1103", "gfx1201"]
TYPES = list(gemm_programs.OUTPUTS)
MANY = 1000  # multiprocessors, which large tiles would leave idle


@pytest.fixture(scope="module")
def programs(sdk, tmp_path_factory):
    return gemm_programs.build_alone(sdk, tmp_path_factory.mktemp("gemm"), TARGETS)


def for_every_kernel(chance):
    between = chance.randint
    for type_, layout in itertools.product(TYPES, LAYOUTS):
        large = chance.sample([between(97, 270), chance.choice([between(97, 128), 128])], 2)
        yield random_product(chance, type_, layout, *large, between(1, 140))
        yield random_product(chance, type_, layout, between(49, 96), between(49, 140), between(1, 140))
        yield random_product(chance, type_, layout, between(65, 200), between(9, 48), between(1, 140))
        for few in (1, between(2, 8)):
            many, k, multiprocessors = between(8, 300), between(1, 300), chance.choice([1, MANY])
            yield random_product(chance, type_, layout, many, few, k, multiprocessors=multiprocessors)
        yield random_product(chance, type_, layout, between(1, 8), between(1, 100), between(1, 300))


def special_cases(chance):
    shapes = [
        (100, 120),
        (20, 70),
        (70, 20),
        (50, 3),
        (1, 1),
    ]  # a large tile, small ones, a slim one, and the narrow kernel
    for type_, (m, n) in itertools.product(TYPES, shapes):
        yield random_product(chance, type_, chance.choice(LAYOUTS), m, n, 0, beta=chance.choice([0, 2]))
        yield random_product(chance, type_, chance.choice(LAYOUTS), m, n, 5, alpha=0, beta=chance.choice([0, 2]))
    for type_ in TYPES:
        # Whole tiles and panels; the least that is read in panels; a small result of a long k; more than one band.
        yield random_product(chance, type_, chance.choice(LAYOUTS), 128, 128, 128)
        yield Product(type_, gemm_programs.OUTPUTS[type_][0], "NT", 9, 9, 65)
        yield random_product(chance, type_, chance.choice(LAYOUTS), 17, 10, 2500, multiprocessors=MANY, most_scratch=0)
        yield random_product(chance, type_, chance.choice(LAYOUTS), 930, 70, 3, multiprocessors=MANY, batches=1)
        # A slim tile on its side; rows of tiles that start at different k.
        yield random_product(chance, type_, chance.choice(LAYOUTS), 13, 70, 270)
        yield random_product(chance, type_, "TN", 260, 9, 700, padding_a=324, batches=1)


def with_a_long_k(chance, **fixed):
    for type_, (m, n, k) in itertools.product(TYPES, [(20, 9, 3001), (10, 66, 2500), (2, 3, 140_000)]):
        options = {"multiprocessors": 20, "batches": chance.choice([1, 2])}
        yield random_product(chance, type_, chance.choice(LAYOUTS), m, n, k, **options | fixed)


@pytest.mark.parametrize("target", TARGETS)
def test_every_kernel_agrees_with_the_cpu_and_spills_nothing(sdk, programs, target):
    chance = random.Random(target)
    products = [*for_every_kernel(chance), *special_cases(chance), *with_a_long_k(chance)]
    done = run_checked(sdk, target, [programs[target]], products, check=True)

    symbols = subprocess.check_output(["nm", programs[target]], text=True, timeout=60)
    assert len({dispatch["symbol"] for dispatch in done.dispatches}) == symbols.count("__device_stub__")
    assert not [dispatch["kernel"] for dispatch in done.dispatches if dispatch["scratch_bytes"]]
    assert any(dispatch["matrix_instructions"] for dispatch in done.dispatches) == target.startswith(("gfx11", "gfx12"))


@pytest.mark.parametrize("target", ["gfx906", "gfx1103"])
def test_the_order_of_waves_changes_no_bit(sdk, programs, target):
    products = [*for_every_kernel(random.Random(0)), *with_a_long_k(random.Random(0))][::5]
    first, second = (run_checked(sdk, target, [programs[target]], products, seed=seed).answers for seed in (1, 2))
    assert first == second


def test_a_long_k_is_cut_as_far_as_the_scratch_memory_allows(sdk, programs):
    def parts(most_scratch):
        product = Product("f32", "f32", "TN", 20, 10, 8000, multiprocessors=20, most_scratch=most_scratch)
        return run_checked(sdk, "gfx1031", [programs["gfx1031"]], [product]).dispatches[0]["grid"][2]

    assert [parts(most) for most in (0, 1599, 8000)] == [1, 1, 10]
    assert parts(-1) >= 20


def test_a_product_too_large_for_one_grid_goes_in_parts(sdk, programs):
    chance, long = random.Random(0), 2**17 + 5
    products = [
        *(random_product(chance, "f16", layout, long, 1, 2, batches=1, beta=1) for layout in ("NN", "TN")),
        *(random_product(chance, "f16", layout, 1, long, 2, batches=1, beta=1) for layout in ("NN", "NT")),
        *(random_product(chance, "f32", "NN", 1, 1, 1, batches=2**16, beta=1, pointer_arrays=x) for x in (False, True)),
    ]
    assert len(run_checked(sdk, "gfx1031", [programs["gfx1031"]], products).dispatches) == 2 * len(products)


def test_these_tests_catch_a_read_beside_a_matrix(sdk, programs):
    past, before = (Product("f32", "f32", "NN", 20, 20, 20, overrun=overrun) for overrun in (1, -1))
    done = run(sdk, "gfx1031", [programs["gfx1031"]], [before, past])
    assert [answer.split()[0] for answer in done.answers] == ["batch"]
    assert done.status == 123
