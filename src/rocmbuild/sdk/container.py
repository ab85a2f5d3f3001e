"""A Containerfile with its context, and a Kubernetes pod that runs the image."""

import json
import re
import shutil
from pathlib import Path

from packaging.requirements import Requirement

from rocmbuild import metadata
from rocmbuild.errors import BabsError, Reason, UsageError, truncate_list
from rocmbuild.host import machine, packages
from rocmbuild.records import digest
from rocmbuild.sdk.archive import TOP, write_archive
from rocmbuild.sdk.prefix import Manifest, Prefix
from rocmbuild.store.tree import remove, walk
from rocmbuild.workspace.paths import BUNDLED, PACKAGE

_TEMPLATES = Path(__file__).with_name("templates")
_PACKAGES_OF_EXAMPLE = {"hip-cmake": ["cmake"]}
_ONLY_FOR_BUILDING = {"build", "cmake", "installer", "ninja", "pip", "py-rattler"}


def write_context(prefix: Prefix, manifest: Manifest, folder: Path, rocm_version: str, example: str) -> str:
    """Returns the image's name."""
    examples = sorted(Path(path).parent.name for path in manifest.files if Path(path).match("docs/examples/*/run"))
    if not examples:
        raise BabsError(Reason.NO_HIP, "the pod runs a HIP example, and this SDK has no HIP", "Run `babs build hip`.")
    if example not in examples:
        raise UsageError(Reason.WRONG_CALL, f"this SDK has no example '{example}'", f"It has {', '.join(examples)}.")
    if not (manager := packages.manager()):
        message = f"no base image is known for {machine.distribution()}"
        raise BabsError(Reason.NO_BASE_IMAGE, message, "`babs export FILE` writes an archive for an image of your own.")
    if folder.is_dir() and (taken := [path for path in walk(folder) if _is_ours(path)]):
        advice = "Name a new folder, or remove these."
        raise BabsError(
            Reason.FILE_EXISTS,
            f"{folder} already holds {truncate_list(sorted({p.split('/')[0] for p in taken}))}",
            advice,
        )
    needs = write_archive(prefix, manifest, folder / f"{TOP}.tar.gz")
    _write_babs(folder / "babs")
    more = packages.own_names(["python-venv", *_PACKAGES_OF_EXAMPLE.get(example, [])])
    words = {
        "IMAGE": f"{TOP}:{rocm_version}-{digest([vars(manifest), more])[:8]}",
        "BASE": _base_image(),
        "INSTALL": packages.command_in_image(manager, sorted({*needs.packages, *more})),
        "EXAMPLE": example,
    }
    for template in _TEMPLATES.iterdir():
        (folder / template.name).write_text(re.sub(r"@([A-Z]+)@", lambda word: words[word[1]], template.read_text()))
    return words["IMAGE"]


def _is_ours(path: str) -> bool:
    return path.split("/")[0] in ("babs", f"{TOP}.tar.gz", *(template.name for template in _TEMPLATES.iterdir()))


def _base_image() -> str:
    """Returns the image of the distribution that built the SDK, because the SDK is linked with its libraries."""
    release = machine.os_release()
    if release["ID"] == "arch" or "arch" in release.get("ID_LIKE", "").split():
        return "archlinux:base"
    if "UBUNTU_CODENAME" in release:  # Mint and Pop!_OS too
        return f"ubuntu:{release['UBUNTU_CODENAME']}"
    return f"{release['ID']}:{release.get('VERSION_ID', 'sid')}"


def _write_babs(project: Path) -> None:
    """Copies the running babs as a project for pip, because the image's health check is `babs doctor`."""
    shutil.copytree(PACKAGE, project / "rocmbuild", ignore=shutil.ignore_patterns("__pycache__"))
    remove(project / "rocmbuild/bundled")
    shutil.copytree(BUNDLED / "recipes", project / "rocmbuild/bundled/recipes")
    needed = [line for line in metadata.requirements() if Requirement(line).name not in _ONLY_FOR_BUILDING]
    (project / "pyproject.toml").write_text(
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n\n'
        f'[project]\nname = "rocmbuild"\nversion = "{metadata.version()}"\ndependencies = {json.dumps(needed)}\n'
        'scripts = { babs = "rocmbuild.cli.main:main" }\n'
    )
