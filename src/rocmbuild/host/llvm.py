"""Finds an LLVM that is installed on the host, which saves hours of building."""

from dataclasses import dataclass
from pathlib import Path

from rocmbuild.host.process import output_of

_USUAL_PLACES = ["/usr/lib/llvm-{}", "/usr/lib64/llvm{}", "/usr/lib/llvm{}", "/usr"]
_PARTS = [
    "bin/clang",
    "bin/clang-offload-bundler",
    "bin/ld.lld",
    "bin/llvm-link",
    "include/clang/Driver/Driver.h",
    "include/lld/Common/Driver.h",
    "include/llvm/IR/Module.h",
    "lib*/clang/{}/lib/*/libclang_rt.builtins*.a",
]


@dataclass(frozen=True)
class Llvm:
    root: Path
    version: str
    missing: list[str]

    @property
    def series(self) -> str:
        """The major and minor version. Routine updates change only the number after them."""
        return self.version.rpartition(".")[0]


def llvm_in(root: Path, major: str) -> Llvm | None:
    version = output_of(root / "bin/llvm-config", "--version")
    if version.partition(".")[0] != major:
        return None
    # Fedora keeps compiler-rt under /usr, outside the versioned folder.
    parts = [part.format(major) for part in _PARTS]
    missing = [
        part for part in parts if not any(root.glob(part)) and not ("*" in part and any(Path("/usr").glob(part)))
    ]
    return Llvm(root, version, missing)


def files_in_use(root: Path) -> list[Path]:
    """Returns the files of this LLVM that an SDK needs in order to compile."""
    parts = [part.format("*") for part in _PARTS if not part.startswith("include")]
    return [file for part in parts for file in sorted(root.glob(part))[-1:]]


def system_llvm(major: str) -> Llvm | None:
    found = (llvm_in(Path(place.format(major)), major) for place in _USUAL_PLACES)
    return next((llvm for llvm in found if llvm and not llvm.missing), None)
