"""Environment variables that hide a GPU, disguise it, or put other software ahead of the SDK."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose.finding import Finding, Severity
from rocmbuild.gpu.detect import Gpu
from rocmbuild.gpu.targets import known_targets, name_of, version_of

_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
_HIP_LAYER = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
_ROCM_FILES = {"PATH": ["hipcc", "rocminfo"], "LD_LIBRARY_PATH": ["libamdhip64.so*", "libhsa-runtime64.so*"]}


def visible(gpus: list[Gpu]) -> list[Gpu]:
    """ROCR's variable filters first; HIP's then counts within what is left."""
    if (listed := os.environ.get("ROCR_VISIBLE_DEVICES")) is not None:
        gpus = _selected(gpus, listed)
    listed = next((os.environ[name] for name in _HIP_LAYER if os.environ.get(name)), None)
    return gpus if listed is None else _selected(gpus, listed)


def _selected(gpus: list[Gpu], listed: str) -> list[Gpu]:
    by_name = {name.lower(): gpu for index, gpu in enumerate(gpus) for name in (str(index), gpu.uuid)}
    chosen: list[Gpu] = []
    for word in listed.split(","):
        if (gpu := by_name.get(word.strip().lower())) is None or gpu in chosen:
            break  # the list ends at its first bad entry
        chosen.append(gpu)
    return chosen


def check_visibility(gpus: list[Gpu]) -> Iterator[Finding]:
    if gpus and not visible(gpus):
        names = [name for name in ("ROCR_VISIBLE_DEVICES", *_HIP_LAYER) if name in os.environ]
        seen = f"Every GPU is hidden by {' and '.join(f'{name}={os.environ[name]}' for name in names)}."
        advice = "HIP's variables count within what ROCR's leaves. Use one of them, or none."
        yield Finding("gpus-hidden", "error", seen, advice, f"unset {' '.join(names)}")


def _override_of(gpu: Gpu | None) -> tuple[str, str | None]:
    own = f"{_OVERRIDE}_{gpu.node}" if gpu else ""
    name = own if os.environ.get(own) else _OVERRIDE
    return name, os.environ.get(name) or None


def _as_target(value: str) -> str | None:
    numbers = re.fullmatch(r"(\d+)\.(\d+)\.(\d+)", value)
    return name_of(*map(int, numbers.groups())) if numbers and max(map(int, numbers.groups()[1:])) < 16 else None


def apparent_target(gpu: Gpu) -> str | None:
    """The target whose code the runtime will load."""
    return _as_target(_override_of(gpu)[1] or "") or gpu.target


def check_override(gpus: list[Gpu], built: list[str]) -> Iterator[Finding]:
    for gpu in gpus or [None]:  # type: ignore[list-item]
        name, value = _override_of(gpu)
        real = gpu.target if gpu else None
        if not value:
            continue
        if not (claimed := _as_target(value)):
            meant = _meant(value) or real or next(iter(built), "gfx1030")
            seen = f"{name}={value} is not major.minor.stepping in decimal."
            advice = f"For {meant} it is written as below. With an SDK built for your GPU, unset it."
            yield Finding(
                "override-malformed", "error", seen, advice, f"export {name}={'.'.join(map(str, version_of(meant)))}"
            )
        elif real and _instruction_set(claimed) != _instruction_set(real):
            seen = f"{name}={value} passes {real} off as {claimed}, which is of another family."
            yield Finding(
                "override-cross-family", "error", seen, "That causes memory faults and hangs.", f"unset {name}"
            )
        elif real in built or (not real and claimed not in built):
            seen = (
                f"{name}={value} is set, although the SDK is built for {real or ', '.join(built) or 'its own targets'}."
            )
            severity: Severity = "warning" if claimed in built or not real else "error"
            yield Finding(
                "override-forgotten",
                severity,
                seen,
                "Unset it, and take it out of your shell's profile.",
                f"unset {name}",
            )


def _meant(value: str) -> str | None:
    word = re.sub(r"^gfx|[^0-9a-f]", "", value.lower())
    return next((name for name in (f"gfx{word}", f"gfx{word}0") if name in known_targets()), None)


def _instruction_set(target: str) -> object:
    """gfx908 and gfx90a share their first two numbers with Vega, but not its instructions."""
    major, minor, _ = version_of(target)
    return target if target in ("gfx908", "gfx90a") else (major, 0 if major == 11 else minor)


def check_search_paths(sdk: Path) -> Iterator[Finding]:
    source = f"source {shlex.quote(str(sdk / 'bin/env_rocm.sh'))}"
    for variable, telltales in _ROCM_FILES.items():
        for folder in (Path(entry) for entry in os.environ.get(variable, "").split(":") if entry):
            if folder.resolve().is_relative_to(sdk):
                break
            if os.path.isdir(folder.parent / "conda-meta"):  # noqa: PTH112 - an unreadable folder is no error
                seen = f"The conda environment {folder.parent} is ahead of the SDK on {variable}."
                yield Finding(
                    "conda-first",
                    "warning",
                    seen,
                    "Its libraries may replace the system's.",
                    f"conda deactivate; {source}",
                )
                break
            if os.access(folder, os.R_OK) and any(file for pattern in telltales for file in folder.glob(pattern)):
                seen = f"Another ROCm, in {folder}, is ahead of the SDK on {variable}."
                yield Finding("other-rocm-first", "warning", seen, "Put the SDK first.", source)
                break
