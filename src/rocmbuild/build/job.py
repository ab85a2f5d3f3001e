"""Everything that one recipe's build is given, and the folders that it works in."""

from dataclasses import dataclass
from pathlib import Path

from rocmbuild.host.tools import Compiler, Python
from rocmbuild.model.recipe import Recipe
from rocmbuild.store.artifacts import Artifact
from rocmbuild.store.source_tree import SourceTree

# CMake installs to this prefix, under DESTDIR. It exists nowhere, so what bakes it in cannot seem to work.
PLACEHOLDER_PREFIX = "/babs-sdk"


@dataclass(frozen=True)
class Job:
    name: str
    recipe: Recipe
    root: Path
    sources: SourceTree
    dependencies: dict[str, Artifact]
    in_full: set[str]  # the dependencies whose libraries count beyond their interface
    with_optional: dict[str, bool]
    targets: list[str]
    rocm_version: str
    jobs: int
    compiler: Compiler
    python: Python | None
    wheels: dict[str, Path]  # the folder of each pinned requirement

    @property
    def source_dir(self) -> Path:
        return self.root / "source"

    @property
    def build_dir(self) -> Path:
        return self.root / "build"

    @property
    def rocm_path(self) -> Path:
        return self.root / "rocm"

    @property
    def destdir(self) -> Path:
        return self.root / "stage"

    @property
    def install_dir(self) -> Path:
        return self.destdir / PLACEHOLDER_PREFIX.lstrip("/")

    @property
    def tools(self) -> Path:
        return self.root / "tools"

    @property
    def venv(self) -> Path:
        return self.root / "venv"

    @property
    def project_dir(self) -> Path:
        return self.source_dir / (self.recipe.source.subdir if self.recipe.source else ".")

    @property
    def uses_sdk_compiler(self) -> bool:
        if self.recipe.compiler:
            return self.recipe.compiler == "sdk"
        return self.recipe.gpu and any("llvm/bin/clang++" in part.files for part in self.dependencies.values())
