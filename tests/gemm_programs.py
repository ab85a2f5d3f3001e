"""Builds the program in tests/real/kernels, and runs matrix products through it on an emulated GPU."""

import json
import os
import random
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from pathlib import Path

from harness import ROOT

KERNELS = ROOT / "src/native/kernels"
PROGRAM = ROOT / "tests/real/kernels"
LAYOUTS = ["NN", "NT", "TN", "TT"]
OUTPUTS = {"f32": ["f32"], "f16": ["f16", "f32"], "bf16": ["bf16", "f32"], "f64": ["f64"], "i8": ["i32"]}


@dataclass(frozen=True)
class Product:
    """The fields are in the order in which products.cpp reads them."""

    input: str
    output: str
    layout: str
    m: int
    n: int
    k: int
    batches: int = 1
    alpha: float = 1
    beta: float = 0
    padding_a: int = 0  # the leading dimension, less the rows
    padding_b: int = 0
    padding_c: int = 0
    padding_d: int = 0
    gap: int = 0  # between the matrices of a batch
    pointer_arrays: bool = False
    d_apart: bool = False
    multiprocessors: int = 1  # that the kernels are chosen for; rocBLAS asks the GPU instead
    scalars_on_device: bool = False  # only rocBLAS has these two
    half_scalars: bool = False
    overrun: int = 0  # moves A by this many elements, to show that a stray read is caught
    most_scratch: int = -1  # in bytes; by default the kernels have all they want, and rocBLAS its own workspace


def random_product(chance: random.Random, type_, layout, m, n, k, **fixed):
    """All that is not given is left to chance."""
    output = chance.choice(OUTPUTS[type_])
    whole = round if type_ == "i8" else float
    fields = {
        "output": output,
        "batches": chance.choice([1, 1, 2, 3]),
        "alpha": whole(chance.choice([1, -0.75, 2.5])),
        "beta": whole(chance.choice([0, 0, 1, -1.25])),
        **{
            name: chance.choice([0, 0, 1, 3, 8]) for name in ("padding_a", "padding_b", "padding_c", "padding_d", "gap")
        },
        **{name: chance.random() < 0.5 for name in ("pointer_arrays", "d_apart", "scalars_on_device")},
        "half_scalars": output == "f16" and chance.random() < 0.5,
    }
    return Product(type_, layout=layout, m=m, n=n, k=k, **fields | fixed)


def _clang(sdk, *arguments):
    flags = ["-std=c++17", "-Wall", "-Werror", "-Wno-unused-command-line-argument", "-D__HIP_PLATFORM_AMD__"]
    command = [sdk / "llvm/bin/clang++", *flags, f"-I{KERNELS}", f"-isystem{sdk}/include", *arguments]
    subprocess.run(command, check=True, timeout=1800)


def build_alone(sdk, folder, targets, program=("products.cpp", "alone.cpp"), sources=("gemm/gemm.cpp",), flags=()):
    """Those sources of the kernels, with the program's files: an executable for each target."""
    objects = [folder / f"{Path(name).stem}.o" for name in program]
    for name, made in zip(program, objects, strict=True):
        _clang(sdk, "-O2", *flags, "-c", PROGRAM / name, "-o", made)

    def build(target):
        kernels = ["-O3", "-xhip", f"--offload-arch={target}", *(KERNELS / name for name in sources), "-xnone"]
        _clang(sdk, *kernels, *objects, *flags, f"-L{sdk}/lib", "-lamdhip64", "-o", folder / target)
        return folder / target

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(zip(targets, pool.map(build, targets), strict=True))


def build_with_rocblas(sdk, folder, *rocblas, program=("products.cpp", "through_rocblas.cpp")):
    """`rocblas` are the flags that find it, if it is not the SDK's."""
    sources = [PROGRAM / name for name in program]
    libraries = [*(rocblas or ["-lrocblas"]), f"-L{sdk}/lib", "-lamdhip64"]
    _clang(sdk, "-O2", *sources, *libraries, "-o", folder / "through-rocblas")
    return folder / "through-rocblas"


@dataclass(frozen=True)
class Run:
    status: int
    errors: str
    answers: list[str]  # one for each product
    dispatches: list[dict]  # the emulator's statistics, without HIP's own copies and fills


def run(sdk, target, command, products, seed=1, env=None, check=False):
    lines = [" ".join(str(int(x) if isinstance(x, bool) else x) for x in astuple(product)) for product in products]
    options = ["--seed", str(seed), *(["--check"] if check else [])]
    with tempfile.NamedTemporaryFile() as stats:
        done = subprocess.run(
            [sdk / "bin/gpu-emulator", *options, "--stats", stats.name, target, "--", *command],
            input="\n".join(lines),
            env={"LD_LIBRARY_PATH": f"{sdk}/lib", **(env or {})},
            capture_output=True,
            text=True,
            timeout=1800,
        )
        dispatches = [json.loads(line) for line in Path(stats.name).read_text().splitlines()]
    ours = [each for each in dispatches if not each["symbol"].startswith(("__amd_rocclr", "("))]
    return Run(done.returncode, done.stderr, done.stdout.splitlines(), ours)


def run_checked(sdk, target, command, products, **options):
    """Fails unless every product agrees with the CPU's."""
    done = run(sdk, target, command, products, **options)
    assert done.status == 0, f"{products[len(done.answers) :][:1]}: status {done.status}, {done.errors}"
    wrong = [f"{product}: {x}" for product, x in zip(products, done.answers, strict=True) if not x.startswith("ok")]
    assert not wrong, "\n".join(wrong)
    return done
