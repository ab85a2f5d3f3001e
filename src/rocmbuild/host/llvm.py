"""A ready-made LLVM on the host, which saves hours."""

from dataclasses import dataclass
from pathlib import Path

from rocmbuild.host.process import output_of

MAJOR = "22"
_USUAL_PLACES = [f"/usr/lib/llvm-{MAJOR}", f"/usr/lib64/llvm{MAJOR}", f"/usr/lib/llvm{MAJOR}", "/usr"]
_PARTS = [
    "bin/clang",
    "bin/clang-offload-bundler",
    "bin/ld.lld",
    "bin/llvm-link",
    "include/clang/Driver/Driver.h",
    "include/lld/Common/Driver.h",
    "include/llvm/IR/Module.h",
    f"lib*/clang/{MAJOR}/lib/*/libclang_rt.builtins*.a",
]


@dataclass(frozen=True)
class Llvm:
    root: Path
    version: str
    missing: list[str]

    @property
    def series(self) -> str:
        """The version less its last number, which routine updates change."""
        return self.version.rpartition(".")[0]


def llvm_in(root: Path) -> Llvm | None:
    version = output_of(root / "bin/llvm-config", "--version")
    if version.partition(".")[0] != MAJOR:
        return None
    # Fedora keeps compiler-rt under /usr, outside the versioned folder.
    missing = [
        part for part in _PARTS if not any(root.glob(part)) and not ("*" in part and any(Path("/usr").glob(part)))
    ]
    return Llvm(root, version, missing)


def files_in_use(root: Path) -> list[Path]:
    """What compiling with an SDK takes from it."""
    return [file for part in _PARTS if not part.startswith("include") for file in sorted(root.glob(part))[-1:]]


def system_llvm() -> Llvm | None:
    found = (llvm_in(Path(place)) for place in _USUAL_PLACES)
    return next((llvm for llvm in found if llvm and not llvm.missing), None)
