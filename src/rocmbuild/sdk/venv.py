"""`babs venv`: virtual environments that import the SDK's Python packages, and in which pip and uv keep them."""

import configparser
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

from packaging.utils import canonicalize_name, parse_wheel_filename

from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.host import packages
from rocmbuild.records import starts_with, write_whole
from rocmbuild.sdk.generated import RELATIVE_SHEBANG

_INSTALLER = "babs venv\n"


def own_wheels(sdk: Path) -> dict[str, str]:
    """The version of each Python package that was built for this SDK."""
    names = (parse_wheel_filename(wheel.name) for wheel in sorted(sdk.glob("share/wheels/*.whl")))
    return {name: str(version) for name, version, *_ in names}


def make_venv(folder: Path, sdk: Path) -> None:
    """Makes the environment, or points one that is there at the SDK as it is now."""
    found = sorted(sdk.glob("lib/python*/site-packages/*.dist-info"))
    if not found or not (sdk / "bin/python3").exists():
        raise BabsError(
            Reason.NO_PYTHON_PACKAGES, f"the SDK in {sdk} has no Python packages", "`babs build pytorch` adds some."
        )
    site = found[0].parent
    if not (folder / "pyvenv.cfg").exists():
        _create(folder, sdk)
    if not (own_site := folder / site.relative_to(sdk)).is_dir():
        message = f"{folder} is a virtual environment of another Python than the SDK's {site.parent.name}"
        raise UsageError(Reason.WRONG_CALL, message, "Name a new folder.")
    constraints = _write_constraints(folder, sdk)
    _constrain_pip(folder / "pip.conf", constraints)
    _link(own_site, site, sdk)
    _constrain_uv(folder / "bin/activate", constraints)
    built = own_wheels(sdk)
    _register(own_site, [info for info in found if _project_of(info) in built])
    for program in filter(_is_launcher, (sdk / "bin").iterdir()):  # each runs the Python that is beside it
        if not os.path.lexists(copy := folder / "bin" / program.name) or (_is_launcher(copy) and not copy.is_symlink()):
            shutil.copy(program, copy)


def _create(folder: Path, sdk: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(
            Reason.WRONG_CALL, f"{folder} is there, and is not a virtual environment", "Name a new folder."
        )
    made = subprocess.run([sdk / "bin/python3", "-Im", "venv", folder], capture_output=True, text=True, check=False)
    if made.returncode:
        shutil.rmtree(folder, ignore_errors=True)
        advice = packages.install_command(["python-venv"]) if "ensurepip" in made.stdout + made.stderr else ""
        raise BabsError(Reason.VENV_FAILED, (made.stdout + made.stderr).strip(), advice or "")


def _link(own_site: Path, site: Path, sdk: Path) -> None:
    """Writes the .pth file, whose lines Python follows at every start."""
    modules = {}
    for wheel in sorted(sdk.glob("share/wheels/*.whl")):
        with zipfile.ZipFile(wheel) as archive:
            tops = {path.partition("/")[0].partition(".")[0] for path in archive.namelist()}
        modules[parse_wheel_filename(wheel.name)[0]] = sorted(filter(str.isidentifier, tops))
    shutil.copyfile(Path(__file__).with_name("venv_hook.py"), own_site / "_rocm_sdk.py")
    lines = [
        str(site),
        f"import os; os.environ.setdefault('ROCM_HOME', {str(sdk)!a})",  # or torch's extensions would take /opt/rocm
        # Or loading a model onto the GPU fetches kernels from Hugging Face, and fails without the network or Triton.
        "import os; os.environ.setdefault('USE_HUB_KERNELS', 'NO')",
        f"import _rocm_sdk; _rocm_sdk.install({str(site)!a}, {modules!a})",
    ]
    (own_site / "rocm-sdk.pth").write_text("\n".join([*lines, ""]))


def _write_constraints(folder: Path, sdk: Path) -> str:
    """Pins the SDK's packages, so that pip never fetches a torch for CUDA. Returns the file's URI."""
    pins = [f"{name}=={version}" for name, version in own_wheels(sdk).items()]
    constraints = folder / "rocm-constraints.txt"
    constraints.write_text("\n".join([f"--find-links {(sdk / 'share/wheels').as_uri()}", *pins, ""]))
    return constraints.as_uri()


def _constrain_pip(file: Path, uri: str) -> None:
    settings = os.fsdecode(file.read_bytes()).replace("\r\n", "\n") if file.exists() else ""
    try:
        if uri not in settings:
            write_whole(file, os.fsencode(_with_constraint(settings, uri)))
    except configparser.Error as error:
        message = f"{file} is not in pip's format: {error.message.splitlines()[0]}"
        raise UsageError(Reason.INVALID_FILE, message, "Correct it, and run this command again.") from error


def _with_constraint(settings: str, uri: str) -> str:
    """Adds to pip.conf's text, because configparser would drop its owner's comments."""
    parsed = configparser.RawConfigParser()
    parsed.read_string(settings)
    if parsed.has_option("install", "constraint"):
        pattern = r"(?msi)^ *\[install\].*?^ *constraint *[=:]"
        return re.sub(pattern, lambda found: f"{found[0]} {uri} ", settings, count=1)
    line = f"constraint = {' '.join([*parsed.get('global', 'constraint', fallback='').split(), uri])}\n"
    if parsed.has_section("install"):
        return re.sub(r"(?m)^ *\[install\].*\n?", lambda found: f"{found[0].rstrip()}\n{line}", settings, count=1)
    return f"{settings.rstrip()}\n\n[install]\n{line}".lstrip()


def _constrain_uv(activate: Path, uri: str) -> None:
    """Sets UV_CONSTRAINT in the activate script, because uv reads no settings file in an environment."""
    if activate.exists() and uri not in (script := os.fsdecode(activate.read_bytes())):
        undo = f'    UV_CONSTRAINT=${{UV_CONSTRAINT+${{UV_CONSTRAINT#"{uri} "}}}}\n'
        script = script.replace("deactivate () {\n", f"deactivate () {{\n{undo}", 1)
        write_whole(activate, os.fsencode(f'{script}\nexport UV_CONSTRAINT="{uri} ${{UV_CONSTRAINT-}}"\n'))


def _register(site: Path, infos: list[Path]) -> None:
    """Copies the packages' metadata to `site`. uv ignores .pth files, and would otherwise install its own copies."""
    for installer in site.glob("*.dist-info/INSTALLER"):
        if installer.read_text() == _INSTALLER:
            shutil.rmtree(installer.parent)
    installed = {_project_of(info) for info in site.glob("*-info")}
    for info in infos:
        if _project_of(info) not in installed:
            copy = shutil.copytree(info, site / info.name, copy_function=shutil.copyfile)
            (copy / "INSTALLER").write_text(_INSTALLER)
            # An uninstall removes what this lists, so it lists nothing of the SDK's.
            files = [path.relative_to(site) for path in copy.rglob("*") if path.is_file()]
            (copy / "RECORD").write_text("".join(f"{path},,\n" for path in files))


def _project_of(info: Path) -> str:
    return canonicalize_name(info.name.partition("-")[0])


def _is_launcher(program: Path) -> bool:
    return program.is_file() and starts_with(program, RELATIVE_SHEBANG)
