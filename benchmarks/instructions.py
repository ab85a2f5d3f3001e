"""The instructions that the kernels of the libraries' tests execute, with this checkout and with an earlier commit.

It uses the SDKs that profiles.py builds in the same FOLDER. This checkout's test programs run against each
SDK, on the last commit's emulator. Kernels are compared only if both SDKs launch them with the same name and shapes.
"""

import json
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import profiles
from measuring import measure
from versions import ROOT, parse_arguments

RECIPES = ROOT / "recipes"
TARGET = profiles.ROWS["hip"].targets
# The row of profiles.py that builds each library, its test program, and what that links.
PROGRAMS = {
    "rocRAND": ("hip", "math/rocRAND/random.hip", "-lrocrand"),
    "rocBLAS": ("blas", "math/rocBLAS/rocBLAS.hip", "-lrocblas"),
    "llama_cpp": ("llama", "apps/llama_cpp/llama_operations.cpp", "-lggml", "-lggml-base"),
    "rocFFT": ("math", "math/rocFFT/rocFFT.hip", "-lrocfft"),
    "rocSOLVER": ("math", "math/rocSOLVER/rocSOLVER.hip", "-lrocsolver", "-lrocblas"),
    "rocSPARSE": ("math", "math/rocSPARSE/rocSPARSE.hip", "-lrocsparse"),
}


def launches(name, workspace, emulator):
    """Returns the emulator's statistics of each launch."""
    _, source, *libraries = PROGRAMS[name]
    includes = [f"-I{folder}" for folder in (RECIPES / "tests", workspace / "src_projects" / name / "tests")]
    with tempfile.TemporaryDirectory() as folder:
        measure(workspace / "sdk/bin/hipcc", "-std=c++20", "-w", *includes, RECIPES / source, *libraries, cwd=folder)
        measure(emulator, "--stats", "stats", TARGET, "--", "./a.out", cwd=folder)
        return [json.loads(line) for line in Path(folder, "stats").read_text().splitlines()]


def by_kernel(launches):
    """Returns the instructions of each kernel, keyed by its name and the shapes of its launches."""
    shapes, instructions = defaultdict(list), Counter()
    for launch in launches:
        shapes[launch["kernel"]].append((*launch["grid"], *launch["workgroup"]))
        instructions[launch["kernel"]] += launch["wave_instructions"]
    return {(kernel, *sorted(shapes[kernel])): count for kernel, count in instructions.items()}


def main():
    versions, names = parse_arguments(__doc__, PROGRAMS)
    print("| library | ratio of all instructions | kernels compared | with more | with fewer | largest ratio |")
    print("|---" * 6 + "|")
    for name in names:
        workspaces = [each.folder / profiles.build(each, PROGRAMS[name][0]) for each in (versions[0], versions[-1])]
        emulator = workspaces[-1] / "sdk/bin/gpu-emulator"
        old, new = (by_kernel(launches(name, workspace, emulator)) for workspace in workspaces)
        ratios = [new[kernel] / old[kernel] for kernel in old.keys() & new.keys()]
        cells = [
            f"{sum(new.values()) / sum(old.values()):.3f}",
            f"{len(ratios)} of {len(new)}",
            sum(ratio > 1 for ratio in ratios),
            sum(ratio < 1 for ratio in ratios),
            f"{max(ratios):.3f}",
        ]
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
