"""What the tiled kernels execute on emulated GPUs, at the sizes of real models. These are counts, and none is a time.

A launch counts as its first workgroups do, so a tile at an edge counts as a whole one. Attention runs one whole head.
"""

import statistics
from dataclasses import dataclass

import gemm_programs
from harness import ROOT

from rocmbuild.gpu_timing.work import Attention, Convolution, Product, words_of

MULTIPROCESSORS = {"gfx906": 60, "gfx1031": 20, "gfx1103": 6}  # of a Radeon VII, an RX 6700 XT and a 780M
SHAPES = [
    *[("NN", 8192, 8192, 8192), ("NT", 4096, 4096, 4096), ("TN", 4096, 4096, 4096), ("NN", 1024, 1024, 1024)],
    *[("TN", 14336, tokens, 4096) for tokens in (512, 1, 4, 8, 16)],
    *[("NN", 14336, 1, 4096), ("TN", 4096, 32, 14336), ("TN", 4096, 4096, 64, 16), ("NN", 64, 4096, 4096, 16)],
    *[("NN", 4096, 320, 2880), ("NN", 262144, 128, 1152), ("NN", 262144, 4, 1152)],
    *[("TN", 576, 64, 12544), ("NT", 768, 768, 16384), ("TN", 16, 4096, 4096), ("TN", 128, 128, 1048576)],
    ("NN", 64, 64, 64, 4096),
]
HEADS = [(4096, 40), (4096, 64), (4608, 128), (4096, 128, "causal")]
# For each score, PyTorch's plain softmax reads and writes a float, tests it for -inf, reads that flag, and copies it.
PLAIN_SOFTMAX_BYTES = 8 + 5 + 1 + 8


@dataclass(frozen=True)
class Counts:
    multiply_adds: int
    instructions: float  # of lanes; scalar ones and waits count, and so do idle lanes
    global_bytes: float
    launches: int
    workgroups: int  # of the launch that does the most

    @property
    def rate(self):
        return self.multiply_adds / self.instructions


def build(sdk, folder):
    (folder := folder / "sampling").mkdir()
    (folder / "tiled").symlink_to(gemm_programs.KERNELS)
    program = [ROOT / "benchmarks/sampling.cpp", ROOT / "src/rocmbuild/gpu_timing/kernels.cpp"]
    sources = [f"{name}/{name}.cpp" for name in ("gemm", "attention", "convolution")]
    return gemm_programs.build_alone(
        sdk, folder, MULTIPROCESSORS, program, sources, [f"-I{folder}", "-Wl,--wrap=hipLaunchKernel"]
    )


def count(sdk, programs, target, work):
    done = gemm_programs.run(sdk, target, [programs[target], str(MULTIPROCESSORS[target]), words_of(work)], [])
    assert done.status == 0, done.errors
    launches = []
    for line, each in zip(done.answers, done.dispatches, strict=True):
        workgroups, ran = map(int, line.split())
        scale = workgroups / ran
        launches.append(
            (scale * each["wave_instructions"] * each["wave_size"], scale * each["global_bytes"], workgroups)
        )
    instructions, global_bytes, _ = map(sum, zip(*launches, strict=True))
    return Counts(work.multiply_adds(), instructions, global_bytes, len(launches), max(launches)[2])


def resnet50():
    """Each convolution of a training step with 12 images, and each gradient."""
    layers, inputs, size = [], 64, 56
    for width, blocks in [(64, 3), (128, 4), (256, 6), (512, 3)]:
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            layers += [(inputs, width, size, 1), (width, width, size, 3, stride), (width, 4 * width, size // stride, 1)]
            if block == 0:
                layers.append((inputs, 4 * width, size, 1, stride))
            inputs, size = 4 * width, size // stride
    first = [Convolution("f32", 12, 3, 64, 224, 7, 2, wanted=wanted) for wanted in ("output", "weights")]
    return first + [
        Convolution("f32", 12, *layer, wanted=x) for layer in layers for x in ("output", "input", "weights")
    ]


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(title, *cells):
    print(f"\n{title}:\n")
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_gfx1031(on):
    def row(work):
        counts = on(work)
        print_row(work, f"{counts.rate:.3g}", counts.workgroups, counts.launches)
        return counts.rate

    print_heading("gfx1031", "work", "multiply-adds for each instruction", "workgroups", "launches")
    print_row(
        "their geometric mean", f"{statistics.geometric_mean([row(Product('f32', *x)) for x in SHAPES]):.3g}", "", ""
    )
    for work in [
        *(Product(x, "TN", 4096, 4096, 4096) for x in ("i8", "f64")),
        *(Attention("f32", 1, 1, *x) for x in HEADS),
    ]:
        row(work)
    distinct = {work: on(work) for work in set(resnet50())}
    step = [distinct[work] for work in resnet50()]
    rate = sum(each.multiply_adds for each in step) / sum(each.instructions for each in step)
    print_row("f32 convolutions of a ResNet-50 step", f"{rate:.3g}", "", sum(each.launches for each in step))


def print_tables(sdk, programs):
    print_gfx1031(lambda work: count(sdk, programs, "gfx1031", work))

    print_heading("f16: multiply-adds for each instruction, and their share of the first row's", "work", *programs)
    works = [Product("f16", "TN", 4096, 4096, 512), *(Attention("f16", 1, 1, 2048, width) for width in (64, 128))]
    works += [Convolution("f16", 8, 256, 256, 64, 3, format=each) for each in ("NCHW", "NHWC")]
    table = {work: [count(sdk, programs, target, work) for target in programs] for work in works}
    for work, row in table.items():
        print_row(work, *(f"{x.rate:.3g} ({x.rate / y.rate:.2f})" for x, y in zip(row, table[works[0]], strict=True)))

    print_heading("Global bytes for each score on gfx1031", "work", "fused", "plain: two f32 products and a softmax")
    for work in works[1:3]:
        tokens, width = work.tokens, work.width
        plain = [Product("f32", "TN", tokens, tokens, width), Product("f32", "NN", width, tokens, tokens, 16)]
        of_products = sum(count(sdk, programs, "gfx1031", x).global_bytes / x.batches for x in plain) / tokens**2
        fused = table[work][list(programs).index("gfx1031")].global_bytes / tokens**2
        print_row(work, f"{fused:.3g}", f"{of_products + PLAIN_SOFTMAX_BYTES:.3g}")
