"""Python packages: a venv for the build's own needs, and wheels laid out in the SDK."""

import io
import shutil
import subprocess
import warnings
from collections.abc import Iterable
from pathlib import Path

from rocmbuild.build.job import Job
from rocmbuild.errors import BabsError, Reason
from rocmbuild.host.tools import Python
from rocmbuild.sdk.generated import RELATIVE_SHEBANG
from rocmbuild.store.tree import remove


def provide_venv(job: Job, pins: list[str]) -> None:
    """Makes a venv that sees these requirements and the SDK's packages, and none of the host's."""
    python = job.toolchain.python
    assert python
    link_to_sdk = job.venv / python.site_packages / "rocm.pth"
    if link_to_sdk.exists():
        return
    remove(job.venv)
    subprocess.run([job.rocm_path / python.path, "-Im", "venv", "--without-pip", job.venv], check=True)
    _install(_wheels(job, pins), job.venv, python)
    link_to_sdk.write_text(f"{job.rocm_path / python.site_packages}\n")


def stage_wheels(job: Job) -> None:
    python = job.toolchain.python
    assert python
    built = sorted((job.destdir / "wheel").glob("*.whl"))
    _install([*built, *_wheels(job, job.spec.run_wheels)], job.install_dir, python)
    (kept := job.install_dir / "share/wheels").mkdir(parents=True, exist_ok=True)
    for wheel in built:
        shutil.move(wheel, kept)


def _wheels(job: Job, pins: Iterable[str]) -> list[Path]:
    return [wheel for pin in pins for wheel in job.wheels[pin].glob("*.whl")]


def _install(wheels: list[Path], root: Path, python: Python) -> None:
    import installer
    from installer.destinations import SchemeDictionaryDestination
    from installer.sources import WheelFile

    warnings.filterwarnings("ignore", "Skip installing")  # the __pycache__ that some wheels hold
    packages = str(root / python.site_packages)
    scheme = {"purelib": packages, "platlib": packages, "scripts": f"{root}/bin", "data": str(root)}
    before = set((root / "bin").glob("*"))
    for wheel in wheels:
        with WheelFile.open(wheel) as source:
            headers = {"headers": f"{root}/include/python{python.version}/{source.distribution}"}
            destination = SchemeDictionaryDestination(scheme | headers, interpreter="python3", script_kind="posix")
            try:
                installer.install(source, destination, {"INSTALLER": b"babs\n"})
            except (FileExistsError, ValueError) as error:
                raise BabsError(Reason.BAD_WHEEL, f"cannot install {wheel.name}: {error}") from error
    for program in set((root / "bin").glob("*")) - before:
        script = io.BytesIO(program.read_bytes())
        if script.readline() == b"#!python3\n":
            program.write_bytes(RELATIVE_SHEBANG + script.read())
