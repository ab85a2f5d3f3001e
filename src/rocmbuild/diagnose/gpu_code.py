"""Whether the SDK is built for each GPU, and whether HSA_OVERRIDE_GFX_VERSION passes one off as another."""

import os
import re
from collections.abc import Iterator

from rocmbuild.diagnose.finding import Finding, Severity
from rocmbuild.gpu.detect import Gpu
from rocmbuild.gpu.targets import known_targets, name_of, processor, version_of

_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"


def apparent_target(gpu: Gpu) -> str | None:
    """The target whose code the runtime will load."""
    return _as_target(os.environ.get(_variable_of(gpu), "")) or gpu.target


def check_targets(gpus: list[Gpu], others: list[str], targets: list[str]) -> Iterator[Finding]:
    """Checks each GPU, and the targets `others` that KFD does not show. No suggested cure undoes another."""
    built = [processor(target) for target in targets]
    wanted = [_best_target(gpu) for gpu in gpus] + others
    missing = {target for target in wanted if target in known_targets() and target not in built}
    build = " ".join(["babs build", *(f"--gfx {each}" for each in sorted({*targets, *missing}))])
    severity: Severity = "warning" if set(built) & {*wanted, *map(apparent_target, gpus)} else "error"
    if not gpus:
        yield from _check_override(_OVERRIDE, None, built, build)
    for gpu in gpus:
        findings = list(_check_override(_variable_of(gpu), gpu.target, built, build))
        yield from findings
        if (target := _best_target(gpu)) and not any(build in finding.command for finding in findings):
            yield _target_finding(target, targets, severity, build)
    yield from (_target_finding(target, targets, severity, build) for target in others)


def _best_target(gpu: Gpu) -> str | None:
    """Returns the GPU's own target, unless babs cannot build for that and an override names a related one."""
    claimed = apparent_target(gpu)
    if gpu.target and claimed and (gpu.target in known_targets() or not _related(gpu.target, claimed)):
        return gpu.target
    return claimed


def _target_finding(target: str, targets: list[str], severity: Severity, build: str) -> Finding:
    if target in map(processor, targets):
        return Finding("target-ok", "ok", f"{target} is one of the SDK's targets.")
    if target in known_targets():
        seen = f"{target} ({known_targets()[target].products}) is not among the SDK's targets"
        seen += f" ({', '.join(targets) or 'none'})."
        return Finding("target-not-built", severity, seen, "Add it. Only the GPU libraries are rebuilt.", build)
    advice = "A newer babs may support it."
    relatives = (each for each in [*map(processor, targets), *known_targets()] if _related(each, target, closely=True))
    if relative := next(relatives, None):
        advice += f" Until then it may run code for {relative}, with {_OVERRIDE}={_as_version(relative)}."
    return Finding("target-unknown", severity, f"This release cannot build for {target}.", advice, "babs update")


def _check_override(name: str, real: str | None, built: list[str], build: str) -> Iterator[Finding]:
    if not (value := os.environ.get(name)):
        return
    unset, claimed = f"unset {name}", _as_target(value)
    if not claimed:
        seen, meant = f"{name}={value} is not major.minor.stepping in decimal.", _meant(value)
        if meant and real not in known_targets() and (not real or _related(real, meant)):
            advice, command = f"For {meant}, write it like this:", f"export {name}={_as_version(meant)}"
        else:
            advice, command = "An SDK built for your GPU needs no override.", unset
        yield Finding("override-malformed", "error", seen, advice, command)
    elif real and not _related(real, claimed):
        seen = f"{name}={value} makes this {real} run code for {claimed}, which belongs to another family."
        yield Finding("override-cross-family", "error", seen, "That causes memory faults and hangs.", unset)
    elif real in built or (not real and claimed not in built):
        seen = f"{name}={value} is set, although the SDK is built for {real or ', '.join(built) or 'its own targets'}."
        severity: Severity = "warning" if claimed in built or not real else "error"
        yield Finding("override-forgotten", severity, seen, "Unset it, and take it out of your shell's profile.", unset)
    elif real in known_targets() and real != claimed:
        seen = f"{name}={value} makes this {real} run code for {claimed}."
        advice = f"Code for another chip can miscompute or hang the machine. babs can build for {real} itself."
        yield Finding("override-poses", "warning" if claimed in built else "error", seen, advice, f"{unset}; {build}")


def _variable_of(gpu: Gpu) -> str:
    own = f"{_OVERRIDE}_{gpu.node}"
    return own if os.environ.get(own) else _OVERRIDE


def _as_target(value: str) -> str | None:
    numbers = re.fullmatch(r"(\d{1,2})\.(\d{1,2})\.(\d{1,2})", value)
    return name_of(*map(int, numbers.groups())) if numbers and max(map(int, numbers.groups()[1:])) < 16 else None


def _as_version(target: str) -> str:
    return ".".join(map(str, version_of(target)))


def _meant(value: str) -> str | None:
    word = re.sub(r"^gfx|[^0-9a-f]", "", value.lower())
    return next((name for name in (f"gfx{word}", f"gfx{word}0") if name in known_targets()), None)


def _related(one: str, other: str, closely: bool = False) -> bool:
    """Whether two targets share an instruction set. RDNA 3.5 runs the code of RDNA 3, but is not close to it."""

    def family(target: str) -> object:
        major, minor, _ = version_of(target)
        # gfx908 and gfx90a share their first two numbers with Vega, but not its instructions.
        return target if target in ("gfx908", "gfx90a") else (major, 0 if major == 11 and not closely else minor)

    return family(one) == family(other)
