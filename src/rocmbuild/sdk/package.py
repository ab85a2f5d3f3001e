"""The installed SDK as a .deb or an .rpm, made by the distributions' own tools."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from rocmbuild.errors import BabsError, Reason
from rocmbuild.host import machine, packages
from rocmbuild.host.process import output_of
from rocmbuild.records import replacing, require_replaceable
from rocmbuild.sdk.archive import TOP, exported_files
from rocmbuild.sdk.prefix import Manifest, Prefix
from rocmbuild.sdk.requirements import Requirements
from rocmbuild.store.tree import copy_entry, size_of, write_script

ROOT = f"/opt/{TOP}"
TOOLS = {".deb": "dpkg-deb", ".rpm": "rpmbuild"}
_NAME_OF = {".deb": ["dpkg-deb", "--show", "--showformat=${Package}"], ".rpm": ["rpm", "-qp", "--queryformat=%{NAME}"]}
_DESCRIPTION = f"To use it, run `source {ROOT}/bin/env_rocm.sh`. Its sbom.spdx.json lists the parts and their licences."
# Python writes these when root runs the SDK's scripts, and they would keep the folder from being removed.
_REMOVE_BYTECODE = f"find {ROOT} -name __pycache__ -prune -exec rm -r {{}} + || true"


def write_package(prefix: Prefix, manifest: Manifest, file: Path, rocm_version: str) -> Requirements:
    tool = TOOLS[file.suffix]
    if file.suffix == ".deb" and packages.manager() != "apt":
        message = f"this SDK is linked with the libraries of {machine.distribution()}, which a .deb cannot depend on"
        raise BabsError(Reason.WRONG_CALL, message, "Build and export it on Debian or Ubuntu.")
    if packages.missing([tool]):
        advice = f"Run:\n  {command}" if (command := packages.install_command([tool])) else ""
        raise BabsError(Reason.MISSING_HOST_PACKAGE, f"the host lacks {tool}", advice)
    require_replaceable(file, lambda earlier: output_of(*_NAME_OF[file.suffix], earlier.absolute()) == TOP)
    with exported_files(prefix, manifest) as (needs, members), tempfile.TemporaryDirectory() as scratch:
        folder, entries = Path(scratch), manifest.files
        for path, found in members.items():
            copy_entry(found, folder / f"files{ROOT}" / path, entries.get(path, "file"))
        # The time of the install makes a later export an upgrade, and keeps the same SDK's bytes the same.
        installed = int((prefix.state / "manifest.json").stat().st_mtime)
        release = time.strftime("%Y%m%d%H%M%S", time.gmtime(installed))
        summary = f"ROCm SDK for {', '.join(needs.targets) or 'no GPU target'}, built by babs on {needs.built_on}"
        if file.suffix == ".deb":
            arguments = _prepare_deb(folder / "files", needs, f"{rocm_version}-{release}", summary)
        else:
            arguments = _prepare_rpm(folder, _rpm_requirements(needs, manifest), rocm_version, release, summary)
        for each, _, _ in os.walk(folder / "files"):
            Path(each).chmod(0o755)  # whatever the umask
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "SOURCE_DATE_EPOCH": str(installed)}
        done = subprocess.run([tool, *arguments], cwd=folder, env=env, capture_output=True, text=True, check=False)
        if done.returncode:
            raise BabsError(Reason.FAILED, f"{tool} failed: {done.stderr.strip()}")
        with replacing(file) as temp:
            shutil.copyfile(folder / f"out{file.suffix}", temp)
    return needs


def _prepare_deb(files: Path, needs: Requirements, version: str, summary: str) -> list[str]:
    """Writes the package's description, and returns the arguments for dpkg-deb."""
    fields = {
        "Package": TOP,
        "Version": version,
        "Architecture": output_of("dpkg", "--print-architecture"),
        "Maintainer": "babs",
        "Section": "devel",
        "Installed-Size": size_of(files) // 1024,
        "Depends": ", ".join([f"libc6 (>= {needs.glibc})", *(name for name in needs.packages if name != "libc6")]),
        "Description": f"{summary}\n {_DESCRIPTION}",
    }
    write_script(files / "DEBIAN/prerm", f"#!/bin/sh\n{_REMOVE_BYTECODE}\n")
    (files / "DEBIAN/control").write_text("".join(f"{key}: {value}\n" for key, value in fields.items()))
    return ["--root-owner-group", "-Zzstd", "-z3", "--build", "files", "out.deb"]


def _rpm_requirements(needs: Requirements, manifest: Manifest) -> list[str]:
    """Where the host does not use rpm, its names for packages are no help, so libraries and files are named."""
    if packages.manager() == "dnf":
        return [f"glibc >= {needs.glibc}", *needs.packages]
    named = {package for part in manifest.recipes.values() for package in part["run_packages"]}
    files = [f"{Path(path).name}()(64bit)" if ".so" in Path(path).suffixes else path for path in needs.host_files]
    compiler = [f"{needs.host_llvm}/bin/clang"] if needs.host_llvm else []
    return [f"glibc >= {needs.glibc}", *files, *compiler, *packages.own_names(sorted(named), "dnf")]


def _prepare_rpm(folder: Path, requirements: list[str], version: str, release: str, summary: str) -> list[str]:
    """Writes the spec file, and returns the arguments for rpmbuild."""
    fields = [("Name", TOP), ("Version", version), ("Release", release), ("Summary", summary)]
    # rpm must not offer the SDK's libraries to other packages, which would not find them.
    fields += [("License", "See sbom.spdx.json"), ("AutoReqProv", "no"), *(("Requires", each) for each in requirements)]
    (folder / "sdk.spec").write_text(
        "".join(f"{key}: {value.replace('%', '%%')}\n" for key, value in fields)
        + f"%description\n{_DESCRIPTION}\n"
        + '%install\nmkdir -p "$RPM_BUILD_ROOT"\nmv "$HOME/files/opt" "$RPM_BUILD_ROOT"\n'
        + f'%preun\nif [ "$1" = 0 ]; then {_REMOVE_BYTECODE}; fi\n'
        + f"%files\n%defattr(-,root,root,-)\n{ROOT}\n"
    )
    macros = {
        "_rpmdir": ".",
        "_rpmfilename": "out.rpm",
        "_binary_payload": "w3.zstdio",
        "_buildhost": "localhost",
        "use_source_date_epoch_as_buildtime": "1",
        "clamp_mtime_to_source_date_epoch": "1",
        # These keep rpmbuild from stripping and rewriting files, and from adding any outside /opt.
        "__spec_install_post": "%{nil}",
        "debug_package": "%{nil}",
        "_build_id_links": "none",
    }
    return ["--quiet", *(f"--define={name} {value}" for name, value in macros.items()), "-bb", "sdk.spec"]
