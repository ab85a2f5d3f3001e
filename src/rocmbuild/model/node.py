"""A recipe as it will be built, with every choice made."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rocmbuild.host.tools import Python
from rocmbuild.model.patch import Patch
from rocmbuild.model.recipe import Cost
from rocmbuild.model.source import Pin, Source
from rocmbuild.records import Record

LLVM = "llvm"  # the recipe that the host's LLVM can replace
COMPILER = "amdclang"  # the recipe that holds the SDK's compiler drivers
EMULATOR = "gpu_emulator"
PYTHON = "cpython"  # the recipe that brings a Python, where the host has none that suits

# The origins of a node that is not built from a fetched source.
STAND_IN, HOST, CONDA_FORGE, RECIPE = "stand-in", "host", "conda-forge", "recipe"


@dataclass(frozen=True)
class Spec:
    """What a build executes. A builder reads nothing else of a recipe, and the key hashes every field.

    Paths and the job count stay `${NAME}` here, so they are no inputs.
    """

    build_system: Literal["cmake", "python", "script"]
    scripts: dict[str, str]  # by step, in the order that they run
    options: dict[str, str]  # the configure script's -D arguments
    variables: dict[str, str]  # the recipe's `env`
    switches: dict[str, str]  # WITH_NAME, for each optional dependency
    compile_rules: str  # the recipe's `compile`, as JSON
    release: str
    targets: list[str]
    subdir: str
    sdk_compiler: bool
    network: bool
    build_wheels: list[str]  # pinned requirements of the build's venv
    run_wheels: list[str]  # pinned requirements that go into the SDK too
    must_install: bool

    @property
    def uses_python(self) -> bool:
        return bool(self.build_wheels)

    @property
    def wheels(self) -> list[str]:
        return list(dict.fromkeys(self.build_wheels + self.run_wheels))


@dataclass(frozen=True)
class Checks:
    """What an artifact must pass before it is installed. Changing these compiles nothing."""

    scripts: list[tuple[str, str]]  # each with its title
    kernels: list[str]

    def __bool__(self) -> bool:
        return bool(self.scripts or self.kernels)


@dataclass(frozen=True)
class RenderedTest:
    script: str
    files: list[Path]  # copied to the folder that it runs in
    wheels: list[str]  # pinned requirements of its own venv
    gpus: int
    is_published: bool  # babs's own test, unchanged
    network: bool
    seconds: float
    variant: Spec | None  # a build of its own, where it needs other options


@dataclass(frozen=True)
class Node:
    name: str
    pin: Pin | None  # what is fetched for it
    patches: list[Patch]
    ready_made: str  # STAND_IN, HOST or CONDA_FORGE; empty where babs builds it
    is_public: bool  # whether its source is one that babs's own recipes name
    python: Python | None  # only where the graph needs one
    spec: Spec
    checks: Checks
    tests: dict[str, RenderedTest]
    files: dict[str, Path]  # added to the source, by their path in it
    dependencies: tuple[str, ...]  # direct and indirect, in build order
    linked: frozenset[str]  # the dependencies whose shared libraries count only by their interface
    skipped_targets: dict[str, str]  # the chosen targets that it cannot serve, and why
    skipped_optional: dict[str, str]  # the optional dependencies that it goes without, and what that costs
    build_only: bool
    cost: Cost
    description: Record  # for the SDK's manifest

    @property
    def source(self) -> Source | None:
        return self.pin if isinstance(self.pin, Source) else None
