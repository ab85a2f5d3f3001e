"""The commands that build a recipe, for each of the three kinds."""

import sys
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.build.environment import RUN_PATHS, expand, variables
from rocmbuild.build.job import PLACEHOLDER_PREFIX, Job

# Part of every key. Raise one when a change here, or in the environment, changes what that kind of recipe builds.
REVISIONS = {"cmake": 1, "python": 1, "script": 1}

_BUILD_WHEEL = """import build, sys
build.ProjectBuilder(sys.argv[1], python_executable=sys.argv[2]).build("wheel", sys.argv[3])"""


@dataclass(frozen=True)
class Step:
    phase: str
    command: list[str | Path]


def bash(phase: str, script: str) -> list[Step]:
    return [Step(phase, ["bash", "-o", "errexit", "-o", "pipefail", "-c", script, phase])] if script else []


def prepare_steps(job: Job) -> list[Step]:
    return bash("configure", job.recipe.prepare)


def build_steps(job: Job) -> list[Step]:
    if script := job.recipe.script:
        return [*bash("configure", script.configure), *bash("build", script.build), *bash("install", script.install)]
    if job.recipe.python:
        wheel: list[str | Path] = [job.project_dir, job.venv / "bin/python", job.destdir / "wheel"]
        return [*bash("build", job.recipe.python.build), Step("build", [sys.executable, "-Ic", _BUILD_WHEEL, *wheel])]
    return _cmake_steps(job)


def _cmake_steps(job: Job) -> list[Step]:
    options = [f"-D{name}={value}" for name, value in cmake_options(job).items()]
    return [
        # A kept cache would keep old defaults and search results. The objects stay, and ninja reuses them.
        Step("configure", ["rm", "-f", "CMakeCache.txt"]),
        Step(
            "configure",
            [
                "cmake",
                "-G",
                "Ninja",
                "-S",
                job.project_dir,
                "-B",
                job.build_dir,
                "-Wno-dev",
                "--no-warn-unused-cli",
                *options,
            ],
        ),
        Step("build", ["ninja"]),
        Step("install", ["env", f"DESTDIR={job.destdir}", "cmake", "--install", "."]),
    ]


def cmake_options(job: Job) -> dict[str, str]:
    defaults = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_INSTALL_PREFIX": "${INSTALL_DIR}",
        "CMAKE_INSTALL_LIBDIR": "lib",
        "CMAKE_INSTALL_RPATH": ";".join(RUN_PATHS),
        "CMAKE_INSTALL_RPATH_USE_LINK_PATH": "OFF",
        "ROCM_PATH": "${ROCM_PATH}",
    }
    if job.recipe.gpu:
        defaults |= dict.fromkeys(["GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"], "${GPU_TARGETS}")
    if job.uses_sdk_compiler:
        defaults["CMAKE_HIP_COMPILER"] = "${ROCM_PATH}/llvm/bin/clang++"
    if job.python:
        defaults |= dict.fromkeys(["Python_EXECUTABLE", "Python3_EXECUTABLE"], "${BUILD_DIR}/../venv/bin/python")
    # DESTDIR turns the placeholder into the real INSTALL_DIR.
    words = variables(job) | {"INSTALL_DIR": PLACEHOLDER_PREFIX}
    return {name: expand(value, words) for name, value in (defaults | (job.recipe.cmake or {})).items()}
