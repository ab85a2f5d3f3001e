"""Environment variables that hide a GPU, or put other software ahead of the SDK."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose.finding import Finding
from rocmbuild.gpu.detect import Gpu, exists

_HIP_LAYER = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
_ROCM_FILES = {"PATH": ["hipcc", "rocminfo"], "LD_LIBRARY_PATH": ["libamdhip64.so*", "libhsa-runtime64.so*"]}


def visible(gpus: list[Gpu]) -> list[Gpu]:
    """Returns the visible GPUs. ROCR's variable filters first, and HIP's indexes count within what is left."""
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
        advice = "HIP's variables number only the GPUs that ROCR_VISIBLE_DEVICES leaves. Set one variable, or none."
        yield Finding("gpus-hidden", "error", seen, advice, f"unset {' '.join(names)}")


def command_to_show(chosen: list[Gpu], gpus: list[Gpu]) -> str:
    """A command that leaves only `chosen` visible. It unsets HIP's variables, whose numbers would shift."""
    stale = "".join(f"unset {name}; " for name in _HIP_LAYER if os.environ.get(name))
    return f"{stale}export ROCR_VISIBLE_DEVICES={','.join(str(gpus.index(gpu)) for gpu in chosen)}"


def check_search_paths(sdk: Path) -> Iterator[Finding]:
    """One finding for each installation that is in the way, although it is usually on both paths."""
    source = f"source {shlex.quote(str(sdk / 'bin/env_rocm.sh'))}"
    ahead: dict[Path, list[str]] = {}
    for variable, patterns in _ROCM_FILES.items():
        for folder in (Path(entry) for entry in os.environ.get(variable, "").split(":") if entry):
            if Path(os.path.realpath(folder)).is_relative_to(sdk):
                break
            has_rocm = os.access(folder, os.R_OK) and any(file for pattern in patterns for file in folder.glob(pattern))
            if has_rocm or exists(folder.parent / "conda-meta"):
                ahead.setdefault(folder.parent, []).append(variable)
                break
    for root, variables in ahead.items():
        where = f"is ahead of the SDK on {' and '.join(variables)}."
        if exists(root / "conda-meta"):
            seen, advice = f"The conda environment {root} {where}", "Its libraries may replace the system's."
            yield Finding("conda-first", "warning", seen, advice, f"conda deactivate; {source}")
        else:
            seen = f"Another ROCm, in {root}, {where}"
            yield Finding("other-rocm-first", "warning", seen, "Put the SDK first.", source)
