"""Times rocBLAS's products with the tiled kernels and without, and attention and convolutions, against the peak."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path

from rocmbuild.errors import BabsError, Reason
from rocmbuild.gpu.targets import processor
from rocmbuild.gpu_timing.work import Attention, Convolution, Product, Work, words_of
from rocmbuild.records import Record
from rocmbuild.sdk.generated import sdk_environment

PRODUCTS = [
    Product("f32", "NN", 4096, 4096, 4096),
    Product("f16", "TN", 4096, 4096, 4096),
    Product("bf16", "TN", 4096, 4096, 4096),
    Product("f16", "TN", 4096, 512, 4096),
    Product("f16", "NN", 1000, 770, 330),
    Product("f16", "TN", 4096, 1, 4096),
    Product("f32", "NT", 77, 1024, 64, 8),
    Product("f16", "TN", 4096, 32, 14336),
    Product("f32", "NT", 768, 768, 16384),
]
OTHERS: list[Work] = [
    Attention("f16", 2, 10, 4096, 64),
    Attention("f16", 1, 32, 4096, 128, "causal"),
    Attention("f32", 2, 8, 4096, 40),
    Convolution("f16", 2, 320, 320, 64, 3),
    Convolution("f16", 2, 320, 320, 64, 3, format="NHWC"),
    Convolution("f32", 12, 128, 128, 28, 3),
    Convolution("f32", 12, 128, 128, 28, 3, wanted="input"),
    Convolution("f32", 12, 128, 128, 28, 3, wanted="weights"),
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


def time_products(
    sdk: Path, gpu: int, products: Sequence[Product] = PRODUCTS, others: Sequence[Work] = OTHERS
) -> Record:
    """`others` are timed only if the SDK has the library of tiled kernels."""
    if not (sdk / "lib/librocblas.so").exists():
        raise BabsError(Reason.NO_SDK, f"the SDK in {sdk} has no rocBLAS", "Run `babs build rocBLAS`.")
    env = sdk_environment(sdk)
    with tempfile.TemporaryDirectory() as folder:

        def build(name: str, library: str) -> Path:
            sources = [Path(__file__).with_name(f"{each}.cpp") for each in ("timing", name)]
            _run([sdk / "bin/hipcc", *sources, f"-l{library}", "-o", Path(folder, name)], env)
            return Path(folder, name)

        program = build("products", "rocblas")
        facts, tiled = _time(program, gpu, products, {**env, "ROCBLAS_TILED_GEMM": "1"})
        _, untiled = _time(program, gpu, products, {**env, "ROCBLAS_TILED_GEMM": "0"})
        results = [{**row, "untiled_tflops": other["tflops"]} for row, other in zip(tiled, untiled, strict=True)]
        has_library = (sdk / "lib/libtiled_kernels.so").exists()
        kernels = _time(build("kernels", "tiled_kernels"), gpu, others, env)[1] if has_library else []
    return {**facts, "results": results, "kernels": kernels}


def _time(program: Path, gpu: int, works: Sequence[Work], env: Mapping[str, str]) -> tuple[Record, list[Record]]:
    """The GPU's facts, and a row for each work."""
    name, text = _run([program, str(gpu), *map(words_of, works)], env).splitlines()[-2:]
    facts = json.loads(text)
    rows = []
    for work, milliseconds in zip(works, facts.pop("milliseconds"), strict=True):
        rates = {
            "tflops": 2 * work.multiply_adds() / milliseconds / 1e9,
            "peak_tflops": peak_tflops(**facts, type_=work.type),
        }
        rows.append({"work": str(work), **work._asdict(), **rates})
    return {"name": name, **facts}, rows


def describe(run: Record) -> tuple[str, list[str], list[list[str]]]:
    """A title, and a table's heading and rows."""
    title = (
        f"{run['name']} ({run['target']}), {run['multiprocessors']} multiprocessors at {run['kilohertz'] // 1000} MHz"
    )
    rows = []
    for row in [*run["results"], *run["kernels"]]:
        cells = [row["work"]]
        for tflops in (row["tflops"], row.get("untiled_tflops")):
            share = f"{tflops / row['peak_tflops']:.0%}" if tflops and row["peak_tflops"] else ""
            cells += [f"{tflops:.3g}" if tflops else "", share]
        rows.append(cells)
    return title, ["work", "TFLOP/s", "of peak", "with ROCBLAS_TILED_GEMM=0", "of peak"], rows


def _run(command: Sequence[str | Path], env: Mapping[str, str]) -> str:
    done = subprocess.run(command, env=env, capture_output=True, errors="replace", check=False)
    if done.returncode:
        why = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise BabsError(Reason.BENCH_FAILED, f"{Path(command[0]).name} failed: {why}", "`babs doctor` checks the GPU.")
    return done.stdout
