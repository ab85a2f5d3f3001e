"""Follows the chain from the PCI bus to a kernel's result. It changes nothing."""

from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose import devices, runtime, variables
from rocmbuild.diagnose.finding import Finding, Severity
from rocmbuild.diagnose.torch import check_torch
from rocmbuild.gpu import detect
from rocmbuild.gpu.detect import Gpu
from rocmbuild.gpu.targets import known_targets, processor
from rocmbuild.sdk.generated import sdk_environment

_LITTLE_MEMORY = 2 << 30


def examine(sdk: Path, targets: list[str], thorough: bool) -> list[Finding]:
    """Findings in the order of the chain, so that the first error is the first broken link."""
    cards, topology = detect.cards(), detect.topology()
    gpus, built = topology.gpus, [processor(target) for target in targets]
    findings = [*devices.check_hardware(cards, topology), *devices.check_access(cards, topology)]
    devices_are_fine = not has_errors(findings)
    findings += [*variables.check_visibility(gpus), *variables.check_override(variables.visible(gpus), built)]
    if thorough:
        findings += [*variables.check_search_paths(sdk), *runtime.check_libraries(sdk), *check_torch(sdk)]
    from_rocminfo, listed = runtime.check_rocminfo(sdk, devices_are_fine)
    findings += from_rocminfo
    can_compute = not has_errors(findings)
    in_use = [variables.apparent_target(gpu) for gpu in variables.visible(gpus)]
    if not gpus:
        in_use += listed or [card.target for card in cards]
    skipped = [target for target in in_use if listed and target not in listed]
    findings += (_skipped_by_runtime(target) for target in skipped if target)
    findings += _check_targets(in_use, targets)
    findings += _check_integrated(gpus, built)
    if thorough and can_compute:
        counted_by_hip = (target for target in in_use if target not in skipped)
        usable = {index: target for index, target in enumerate(counted_by_hip) if target in built}
        findings += runtime.check_computation(sdk, sdk_environment(sdk), usable)
    return list(dict.fromkeys(findings))


def has_errors(findings: list[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def _skipped_by_runtime(target: str) -> Finding:
    seen = f"The driver has a {target} that rocminfo does not list."
    advice = "The runtime skips a GPU that it does not know, and some kernels report a wrong version. Try a newer one."
    return Finding("rocminfo-skips-gpu", "warning", seen, advice, f"grep -r gfx_target_version {detect.TOPOLOGY}")


def _check_targets(in_use: list[str | None], targets: list[str]) -> Iterator[Finding]:
    built = {processor(target) for target in targets}
    severity: Severity = "warning" if built.intersection(in_use) else "error"
    for target in filter(None, in_use):
        if target in built:
            yield Finding("target-ok", "ok", f"{target} is one of the SDK's targets.")
        elif target in known_targets():
            seen = (
                f"{target} ({known_targets()[target].products}) is not among the SDK's targets "
                f"({', '.join(targets) or 'none'})."
            )
            command = " ".join(["babs build", *(f"--gfx {each}" for each in sorted([*targets, target]))])
            yield Finding(
                "target-not-built", severity, seen, "Add it; only the GPU libraries are compiled again.", command
            )
        else:
            yield Finding(
                "target-unknown",
                severity,
                f"This release cannot build for {target}.",
                "A newer babs may.",
                "babs update",
            )


def _check_integrated(gpus: list[Gpu], built: list[str]) -> Iterator[Finding]:
    shown = variables.visible(gpus)
    if len({gpu.integrated for gpu in shown}) == 2:
        served = [gpu for gpu in gpus if variables.apparent_target(gpu) in built]
        best = [gpu for gpu in served if not gpu.integrated] or served or [gpu for gpu in gpus if not gpu.integrated]
        seen = f"An integrated GPU ({next(gpu.target for gpu in shown if gpu.integrated)}) is visible beside the card."
        advice = (
            f"Programs may pick the wrong one. This leaves only {', '.join(sorted({str(gpu.target) for gpu in best}))}:"
        )
        command = f"export ROCR_VISIBLE_DEVICES={','.join(str(gpus.index(gpu)) for gpu in best)}"
        yield Finding("integrated-gpu-beside-card", "warning", seen, advice, command)
    for gpu in shown:
        if gpu.integrated and 0 < gpu.memory < _LITTLE_MEMORY and variables.apparent_target(gpu) in built:
            seen = f"The integrated GPU ({gpu.target}) has only {gpu.memory >> 20} MiB set aside."
            advice = (
                "Raise the UMA frame buffer size in the firmware's settings. "
                "From Linux 6.10 on it can borrow system memory too."
            )
            yield Finding("integrated-gpu-little-memory", "warning", seen, advice, "systemctl reboot --firmware-setup")
