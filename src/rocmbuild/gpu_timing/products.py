"""Times rocBLAS's matrix products on a GPU, with the tiled kernels and without, against the GPU's peak."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from rocmbuild.errors import BabsError, Reason
from rocmbuild.gpu.targets import processor
from rocmbuild.records import Record
from rocmbuild.sdk.generated import sdk_environment


class Product(NamedTuple):
    type: str
    layout: str
    m: int
    n: int
    k: int
    batches: int = 1


PRODUCTS = [
    Product("f32", "NN", 4096, 4096, 4096),
    Product("f16", "TN", 4096, 4096, 4096),
    Product("bf16", "TN", 4096, 4096, 4096),
    Product("f16", "TN", 4096, 512, 4096),
    Product("f16", "NN", 1000, 770, 330),
    Product("f16", "TN", 4096, 1, 4096),
    Product("f32", "NT", 77, 1024, 64, 8),
]

# Operations in a clock with fp32 sums, for each of what HIP calls multiprocessors: on RDNA, pairs of compute units.
# The first pattern that matches counts.
_PEAKS = {
    "gfx12*": {"f32": 512, "f16": 2048, "bf16": 2048},
    "gfx11*": {"f32": 512, "f16": 1024, "bf16": 1024},
    "gfx101[03]": {"f32": 256, "f16": 256, "bf16": 256},
    "gfx10*": {"f32": 256, "f16": 512, "bf16": 256},
    "gfx950": {"f32": 256, "f16": 4096, "bf16": 4096},
    "gfx942": {"f32": 256, "f16": 2048, "bf16": 2048},
    "gfx90a": {"f32": 256, "f16": 1024, "bf16": 1024},
    "gfx908": {"f32": 256, "f16": 1024, "bf16": 512},
    "gfx906": {"f32": 128, "f16": 256, "bf16": 128},
    "*": {"f32": 128, "f16": 128, "bf16": 128},
}


def peak_tflops(target: str, multiprocessors: int, kilohertz: int, type_: str) -> float:
    rates = next(rates for pattern, rates in _PEAKS.items() if fnmatch(processor(target), pattern))
    return rates[type_] * multiprocessors * kilohertz / 1e9


def time_products(sdk: Path, gpu: int, products: Sequence[Product] = PRODUCTS) -> Record:
    if not (sdk / "lib/librocblas.so").exists():
        raise BabsError(Reason.NO_SDK, f"the SDK in {sdk} has no rocBLAS", "Run `babs build rocBLAS`.")
    env = sdk_environment(sdk)
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "products"), Path(__file__).with_suffix(".cpp")
        _run([sdk / "bin/hipcc", source, "-lrocblas", "-o", program], env)
        command: list[str | Path] = [program, str(gpu), *(str(field) for product in products for field in product)]
        (name, tiled), (_, plain) = (_run(command, {**env, "ROCBLAS_TILED_GEMM": on}).splitlines()[-2:] for on in "10")
    facts = json.loads(tiled)
    results = []
    for product, *times in zip(products, facts.pop("milliseconds"), json.loads(plain)["milliseconds"], strict=True):
        with_tiles, without = (2 * product.m * product.n * product.k * product.batches / ms / 1e9 for ms in times)
        peak = peak_tflops(**facts, type_=product.type)
        results.append({**product._asdict(), "tflops": with_tiles, "untiled_tflops": without, "peak_tflops": peak})
    return {"name": name, **facts, "results": results}


def describe(run: Record) -> tuple[str, list[str], list[list[str]]]:
    """A title, and a table's heading and rows."""
    title = (
        f"{run['name']} ({run['target']}), {run['multiprocessors']} multiprocessors at {run['kilohertz'] // 1000} MHz"
    )
    rows = []
    for row in run["results"]:
        batches = f", {row['batches']} batches" if row["batches"] > 1 else ""
        cells = ["{type} {layout} {m} x {n} x {k}".format(**row) + batches]
        for tflops in (row["tflops"], row["untiled_tflops"]):
            cells += [f"{tflops:.3g}", f"{tflops / row['peak_tflops']:.0%}" if row["peak_tflops"] else ""]
        rows.append(cells)
    return title, ["m x n x k", "TFLOP/s", "of peak", "with ROCBLAS_TILED_GEMM=0", "of peak"], rows


def _run(command: Sequence[str | Path], env: Mapping[str, str]) -> str:
    done = subprocess.run(command, env=env, capture_output=True, errors="replace", check=False)
    if done.returncode:
        why = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise BabsError(Reason.BENCH_FAILED, f"{Path(command[0]).name} failed: {why}", "`babs doctor` checks the GPU.")
    return done.stdout
