"""The recipe format. docs/reference/recipes.md describes each key."""

import re
from fnmatch import fnmatch
from functools import cache
from pathlib import PurePath
from typing import Annotated, Any, Literal

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from rocmbuild.errors import nearest
from rocmbuild.gpu.targets import processor
from rocmbuild.model.source import CondaPackage, DebianBinary, Inside, Packages, Pin, Source, Word, matching
from rocmbuild.yamlfile import Model, Place, WrongAt

VARIABLES = ["SOURCE_DIR", "BUILD_DIR", "ROCM_PATH", "INSTALL_DIR", "GPU_TARGETS", "JOBS", "ROCM_VERSION"]
VARIABLE = re.compile(r"\$\{([^}]*)\}")
NAME = r"[A-Za-z0-9][\w.+-]*"
# CMake installs to this prefix, under DESTDIR. It exists nowhere, so what bakes it in cannot seem to work.
PLACEHOLDER_PREFIX = "/babs-sdk"
RUN_PATHS = ["$ORIGIN", "$ORIGIN/../lib", "$ORIGIN/../../lib"]  # from lib, from bin, and from a folder in either


@cache
def normalize_name(name: str) -> str:
    """Names match without regard to case, `-` or `_`."""
    return re.sub(r"[-_]", "", name.lower())


def switch_of(optional: str) -> str:
    """The variable that says whether an optional dependency is there."""
    return "WITH_" + re.sub(r"\W", "_", optional).upper()


def _pinned(text: str) -> str:
    if [specifier.operator for specifier in Requirement(text).specifier] != ["=="]:
        raise ValueError(f"'{text}' should be pinned, like name==1.2.3")
    return text


def _joined(separator: str) -> BeforeValidator:
    def join(value: Any) -> Any:
        is_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return separator.join(value) if is_list else value

    return BeforeValidator(join)


Pinned = Annotated[str, AfterValidator(_pinned)]
Script = Annotated[str, _joined("\n")]
Option = Annotated[str, _joined(";")]
OptionName = Annotated[str, matching(r"\w[\w.+:-]*", "an option's name; leave out -D and =")]
VariableName = Annotated[str, matching(r"[A-Za-z_]\w*", "a variable's name")]
BuildType = Literal["release", "release-with-symbols", "debug", "asan"]
_TEXT_IS_A_SCRIPT = BeforeValidator(lambda value: {"script": value} if isinstance(value, str) else value)


class Steps(Model):
    configure: Script = ""
    build: Script = ""
    install: Script = ""


PythonVersions = Annotated[str, AfterValidator(lambda text: str(SpecifierSet(text)))]


class Wheel(Model):
    versions: PythonVersions = ""
    requires: list[Pinned] = []
    build: Script = ""
    wheel_folder: Inside | None = None  # in BUILD_DIR, where `build` makes the wheel itself


class ReadyWheel(Wheel):
    """A stand-in's: nothing is built, and the wheel is among the requirements."""


class StandIn(Model):
    packages: list[DebianBinary] = []
    wheels: list[Pinned] = []
    python_versions: PythonVersions = ""
    unsupported: dict[str, str] = {}  # beside the recipe's
    host_packages: list[Word] = []
    files: dict[Inside, str] = {}
    install: Script = ""
    can_lack: list[str] = []  # the optional dependencies that it loads only when it needs them


class Check(Model):
    """A script, or a program that must build against the SDK and exit with 0."""

    script: str = ""
    c: str = ""
    cpp: str = ""
    python: str = ""
    cmake_package: Word | None = None
    link: list[str] = []
    targets: list[str] = []

    @model_validator(mode="after")
    def _is_whole(self) -> "Check":
        if sum(map(bool, (self.script, self.c, self.cpp, self.python))) > 1:
            raise ValueError("a check has one of `script`, `c`, `cpp` and `python`")
        for key, needed in (("cmake_package", "cpp"), ("targets", "cmake_package")):
            if getattr(self, key) and not getattr(self, needed):
                raise WrongAt((key,), f"needs `{needed}`")
        if self.link and not (self.c or self.cpp):
            raise WrongAt(("link",), "needs `c` or `cpp`")
        return self

    @property
    def program(self) -> str:
        return self.c or self.cpp or self.python

    @property
    def title(self) -> str:
        return (self.script or self.program).strip().partition("\n")[0]


class Test(Check):
    """A check that only `babs test` runs, and that may need more than the SDK."""

    gpu: bool = False
    gpus: PositiveInt = 1
    network: bool = False
    files: list[str] = []
    requires: list[Pinned] = []
    cmake: dict[OptionName, Option] = {}
    env: dict[VariableName, Option] = {}
    minutes: PositiveFloat = 30

    @model_validator(mode="after")
    def _runs_something(self) -> "Test":
        if not (self.script or self.program):
            raise ValueError("a test needs one of `script`, `c`, `cpp` and `python`")
        if self.gpus > 1 and not self.gpu:
            raise WrongAt(("gpus",), "needs `gpu: true`")
        if len({PurePath(path).name for path in self.files}) < len(self.files):
            raise WrongAt(("files",), "go into one folder, so each needs a name of its own")
        return self


class CompileRule(Model):
    """How to compile the files that match, so that their headers are read less often."""

    files: Annotated[list[Annotated[str, matching(r"[^/].*", "a relative path")]], Field(min_length=1)]
    group: PositiveInt = 1
    headers: list[Annotated[str, matching(r"[^<>\n]+", "a header's name, without < and >")]] = []
    harmless_macros: list[str] = []
    local_macros: list[str] = []


class Cost(Model):
    """Measured for one target; see docs/evidence.md."""

    cpu_minutes: float = 0
    gpu_minutes: float | None = None  # the part of cpu_minutes that each further target repeats
    memory_mb: int = 0
    disk_mb: int = 0


class Recipe(Model):
    summary: str = ""
    license: str = ""
    aliases: list[str] = []
    source: Source | None = None
    conda_forge: list[CondaPackage] = []  # the first gives the version of the whole
    files: dict[Inside, str] = {}
    build_only: bool = False
    depends: list[str] = []
    optional: dict[str, str] = {}
    advised_for: list[str] = []
    runs: list[str] = []
    host_packages: list[Word] = []
    run_packages: list[Word] = []
    build_requires: list[Pinned] = []
    gpu: bool = False
    unsupported: dict[str, str] = {}
    one_wavefront_size: bool = False
    compiler: Literal["host", "sdk"] | None = None
    network: bool = False
    build_type: BuildType | None = None
    env: dict[VariableName, Option] = {}
    compile: list[CompileRule] = []
    prepare: Script = ""
    cmake: dict[OptionName, Option] | None = None
    python: Wheel | None = None
    script: Steps | None = None
    finish: Script = ""
    kernels: list[Inside] = []
    checks: list[Annotated[Check, _TEXT_IS_A_SCRIPT]] = []
    tests: dict[Annotated[str, matching(NAME, "a test's name")], Annotated[Test, _TEXT_IS_A_SCRIPT]] = {}
    stand_in: StandIn | None = None
    evidence: dict[
        Literal["git", "url", "debian", "pypi", "stand-in", "recipe"], Literal["untested", "configured", "built"]
    ] = {}
    cost: Cost = Cost()

    @classmethod
    def missing_keys(cls, given: dict[str, Any]) -> list[WrongAt]:
        missing = (
            [] if "source" in given else [WrongAt(("source",), "is required, like `source: {git: URL, ref: TAG}`")]
        )
        if not given.keys() & {"cmake", "python", "script"}:
            missing.append(WrongAt((), "a recipe needs one of `cmake`, `python` and `script`, like `cmake: {}`"))
        return missing

    @model_validator(mode="after")
    def _is_whole(self) -> "Recipe":
        kinds = [kind for kind in ("cmake", "python", "script") if getattr(self, kind) is not None]
        if self.source and self.conda_forge:
            raise WrongAt(("conda_forge",), "needs `source: none`")
        if len(kinds) > 1:
            raise WrongAt(tuple(kinds[1:2]), "a recipe has exactly one of `cmake`, `python` and `script`")
        for name, test in self.tests.items():
            if test.requires and not (self.python or self.build_requires):
                raise WrongAt(("tests", name, "requires"), "needs a recipe with `python` or `build_requires`")
        if self.stand_in and self.stand_in.unsupported and not self.gpu:
            raise WrongAt(("stand_in", "unsupported"), "needs `gpu: true`")
        if self.stand_in and self.stand_in.wheels and not self.python:
            raise WrongAt(("stand_in", "wheels"), "needs a recipe that is built with `python`")
        for key in ("kernels", "unsupported", "one_wavefront_size"):
            if getattr(self, key) and not self.gpu:
                raise WrongAt((key,), "needs `gpu: true`")
        owners: dict[Place, Recipe | Test] = {(): self, **{("tests", name): test for name, test in self.tests.items()}}
        for place, owner in owners.items():
            if owner.cmake and self.cmake is None:
                raise WrongAt((*place, "cmake"), "needs a recipe that is built with `cmake`; use `env` for the others")
            for key in ("cmake", "env"):
                for option, value in (getattr(owner, key) or {}).items():
                    self._check_variables((*place, key, option), value)
        return self

    @model_validator(mode="before")
    @classmethod
    def _may_have_no_source(cls, given: Any) -> Any:
        return {**given, "source": None} if isinstance(given, dict) and given.get("source") == "none" else given

    def _check_variables(self, place: Place, value: str) -> None:
        known = [*VARIABLES, *map(switch_of, self.optional)]
        for name in VARIABLE.findall(value):
            if name not in known:
                raise WrongAt(place, f"unknown variable ${{{name}}}. {nearest(name, known)}")
            if name == "GPU_TARGETS" and not self.gpu:
                raise WrongAt(place, "${GPU_TARGETS} needs `gpu: true`")

    @property
    def build_system(self) -> Literal["cmake", "python", "script"]:
        return "script" if self.script else "python" if self.python else "cmake"

    @property
    def pin(self) -> Pin | None:
        return Packages(conda=self.conda_forge) if self.conda_forge else self.source

    @property
    def version(self) -> str | None:
        return self.source.version if self.source else next((each.version for each in self.conda_forge), None)

    def serves_none_of(self, targets: list[str]) -> bool:
        return bool(targets) and all(map(self.cannot_serve, targets))

    def cannot_serve(self, target: str) -> str | None:
        return next((why for pattern, why in self.unsupported.items() if fnmatch(processor(target), pattern)), None)
