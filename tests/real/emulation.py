"""Compiles the programs of tests/real/programs and of the recipes with an SDK, and runs them on its emulated GPUs."""

import subprocess
from pathlib import Path

from harness import ROOT

PROGRAMS = Path(__file__).with_name("programs")
RECIPE_TESTS = ROOT / "recipes/tests"
NO_ENVIRONMENT = {"PATH": "/usr/bin:/bin"}


def run(*command, status=0, env=None, **options):
    """Returns what the command printed."""
    done = subprocess.run(
        list(map(str, command)),
        env=NO_ENVIRONMENT | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        **options,
    )
    assert done.returncode == status, "\n".join(line for line in done.stdout.split("\n") if not line.startswith("ok "))
    return done.stdout


def compile_program(sdk, folder, name, targets, *flags):
    program = folder / name
    options = ["-std=c++20", "-O2", "-w", f"--offload-arch={','.join(targets)}", "--offload-jobs=2", *flags]
    source = next(path for each in (PROGRAMS, *ROOT.glob("recipes/*/*/")) if (path := each / f"{name}.hip").exists())
    run(sdk / "bin/hipcc", source, "-o", program, f"-I{RECIPE_TESTS}", *options)
    return program


def emulate(sdk, options, *command, **more):
    """`options` are the launcher's, with its targets."""
    return run(sdk / "bin/gpu-emulator", *options.split(), "--", *command, **more)


def passed(output):
    """The names of the checks that a program passed."""
    return [line.removeprefix("ok ") for line in output.splitlines() if line.startswith("ok ")]


def built_target(sdk):
    return (sdk / "bin/target.lst").read_text().split()[0]
