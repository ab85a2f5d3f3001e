"""What another host needs to use an installed SDK."""

import platform
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from rocmbuild.host import llvm, machine, packages
from rocmbuild.host.elf import needed_versions
from rocmbuild.host.process import output_of
from rocmbuild.model.node import HOST
from rocmbuild.sdk.prefix import Manifest


@dataclass(frozen=True)
class Requirements:
    built_on: str
    architecture: str
    targets: list[str]
    glibc: str
    host_files: list[str]
    host_llvm: str | None
    packages: list[str]  # by this distribution's names

    def as_text(self) -> str:
        compiler = f"LLVM in {self.host_llvm}, which lib/llvm/host links to\n" if self.host_llvm else ""
        names = " ".join(self.packages)
        return (
            f"This SDK is for {', '.join(self.targets) or 'no GPU target'}. It was built on {self.built_on}.\n"
            "It works wherever it is unpacked: source bin/env_rocm.sh\n\n"
            f"The host needs:\nLinux on {self.architecture}\nThe GNU C library, {self.glibc} or later\n{compiler}"
            + "".join(f"{path}\n" for path in self.host_files)
            + (f"\nOn {self.built_on} these packages bring all that:\n{names}\n" if names else "")
        )


def requirements_of(root: Path, manifest: Manifest) -> Requirements:
    parts = manifest.recipes.values()
    host_llvm = next((Path(path) for part in parts if part["origin"] == HOST for path in part["host_needs"]), None)
    files = {path for part in parts if part["origin"] != HOST for path in part["host_needs"]}
    if "bin/python3" in manifest.files:
        python = output_of(root / "bin/python3", "-Ic", "import sys; print(sys.executable)")
        files |= {path for path in python.splitlines() if not Path(path).is_relative_to(root)}
    owned = [*map(Path, files), *(llvm.files_in_use(host_llvm) if host_llvm else [])]
    named = {package for part in parts for package in part["run_packages"]}
    glibc = [
        version.removeprefix("GLIBC_")
        for path, entry in manifest.files.items()
        if entry.startswith(("file", "program"))
        for version in needed_versions(root / path)
        if version.startswith("GLIBC_2")
    ]
    return Requirements(
        built_on=machine.distribution(),
        architecture=platform.machine(),
        targets=manifest.targets,
        glibc=max(glibc, key=Version, default="2.17"),
        host_files=sorted(files),
        host_llvm=str(host_llvm) if host_llvm else None,
        packages=sorted({*packages.own_names(named), *filter(None, map(packages.owner_of, owned))}),
    )
