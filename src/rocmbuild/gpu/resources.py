"""What a kernel needs of a compute unit, and how many of its waves fit there at once."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from rocmbuild.host.process import output_of

_HALF_AS_MANY_REGISTERS_AGAIN = ("gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201")


@dataclass(frozen=True)
class Resources:
    wave_size: int
    vgprs: int
    sgprs: int
    spills: int  # vector registers that the compiler had to keep in scratch memory
    scratch_size: int  # bytes for each lane
    uses_two_compute_units: bool  # RDNA's default: a workgroup spreads over a pair


def read_resources(sdk: Path, code_object: Path) -> tuple[str, dict[str, Resources]]:
    """The code object's target, and its kernels by symbol."""
    notes = output_of(sdk / "lib/llvm/bin/llvm-readelf", "--notes", code_object)
    kernels = {}
    # The notes are YAML, but a library's are too long for a YAML parser to read quickly.
    for entry in notes.split("\n  - "):
        fields = dict(re.findall(r"^    \.(\w+): +'?([^'\n]+)", f"    {entry}", re.MULTILINE))
        if "symbol" in fields:
            kernels[fields["symbol"].removesuffix(".kd")] = Resources(
                wave_size=int(fields["wavefront_size"]),
                vgprs=int(fields["vgpr_count"]),
                sgprs=int(fields["sgpr_count"]),
                spills=int(fields.get("vgpr_spill_count", 0)),
                scratch_size=int(fields["private_segment_fixed_size"]),
                uses_two_compute_units=fields.get("workgroup_processor_mode") in ("1", "true"),
            )
    target = re.search(r"^amdhsa\.target: .*--(gfx[\w-]+)", notes, re.MULTILINE)
    return target[1] if target else "", kernels


@dataclass(frozen=True)
class _Simd:
    most_waves: int
    vgprs: int  # for each lane of a wave of 64
    granule: int  # a wave gets a multiple of this many
    is_rdna: bool


def _simd_of(target: str) -> _Simd:
    if target in _HALF_AS_MANY_REGISTERS_AGAIN:
        return _Simd(16, 768, 12, is_rdna=True)
    if target.startswith(("gfx101", "gfx10-1")):
        return _Simd(20, 512, 4, is_rdna=True)
    if target.startswith("gfx1"):
        return _Simd(16, 512, 8, is_rdna=True)
    if target.startswith(("gfx90a", "gfx94", "gfx95", "gfx9-4")):
        return _Simd(8, 512, 8, is_rdna=False)
    return _Simd(10, 256, 4, is_rdna=False)


@dataclass(frozen=True)
class Occupancy:
    waves: int  # on one SIMD
    most_waves: int
    limited_by: str | None


def occupancy(target: str, kernel: Resources, workgroup_size: int, lds_size: int) -> Occupancy:
    """The upper bound that LLVM's model gives. `lds_size` includes what the launch adds."""
    simd = _simd_of(target)
    compute_units = 2 if kernel.uses_two_compute_units else 1
    simds = 2 * compute_units if simd.is_rdna else 4
    group_waves = math.ceil(workgroup_size / kernel.wave_size)

    def waves_of(groups: int) -> int:
        return math.ceil(groups * group_waves / simds)

    groups = simd.most_waves * simds // group_waves
    if group_waves > 1:
        groups = min(groups, 16 * compute_units)  # each needs a barrier
    granules = math.ceil(max(kernel.vgprs, 1) / (simd.granule * 64 // kernel.wave_size))
    limits = {"workgroup size": waves_of(groups), "VGPRs": simd.vgprs // simd.granule // granules}
    if not simd.is_rdna:
        limits["SGPRs"] = 10 - sum(kernel.sgprs > step for step in (80, 88, 100))
    if lds_size:
        limits["LDS"] = waves_of((160 if target == "gfx950" else 64) * 1024 * compute_units // lds_size)
    reason, waves = min(limits.items(), key=lambda limit: limit[1])
    return Occupancy(waves, simd.most_waves, reason if waves < simd.most_waves else None)
