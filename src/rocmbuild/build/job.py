"""Everything that one recipe's build is given, and the folders that it works in."""

from dataclasses import dataclass
from pathlib import Path

from rocmbuild.build.source_dir import BuildSource
from rocmbuild.host.tools import Toolchain
from rocmbuild.model.node import Spec
from rocmbuild.model.recipe import PLACEHOLDER_PREFIX
from rocmbuild.store.artifacts import Artifact


def ninja_dir_of(root: Path) -> Path:
    """Returns the configured build folder. A setup.py that drives CMake puts it in the source."""
    folders = [root / "build", root / "source/build"]
    return next((folder for folder in folders if (folder / "build.ninja").exists()), folders[0])


@dataclass(frozen=True)
class Job:
    name: str
    spec: Spec
    toolchain: Toolchain
    source: BuildSource
    dependencies: dict[str, Artifact]
    wheels: dict[str, Path]  # the folder of each pinned requirement
    configure_key: str  # the hash of every input but the source
    root: Path
    jobs: int

    @property
    def source_dir(self) -> Path:
        return self.root / "source"

    @property
    def build_dir(self) -> Path:
        return self.root / "build"

    @property
    def ninja_dir(self) -> Path:
        return ninja_dir_of(self.root)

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
    def launcher(self) -> Path:
        return self.tools / "compile"

    @property
    def ccache_log(self) -> Path:
        return self.root / "ccache.log"

    @property
    def venv(self) -> Path:
        return self.root / "venv"
