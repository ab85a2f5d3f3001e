"""Follows the chain from the PCI bus to a kernel's result. It changes nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rocmbuild.diagnose import hardware, probing, runtime, variables
from rocmbuild.diagnose.access import check_access
from rocmbuild.diagnose.errata import check_errata
from rocmbuild.diagnose.finding import Finding, has_errors
from rocmbuild.diagnose.gpu_code import apparent_target, check_targets
from rocmbuild.diagnose.torch import check_torch
from rocmbuild.errors import BabsError, Reason
from rocmbuild.gpu import detect, emulator
from rocmbuild.gpu.detect import Card, Gpu
from rocmbuild.gpu.targets import processor


def examine(sdk: Path, targets: list[str], host_llvm: Sequence[str] = (), thorough: bool = True) -> list[Finding]:
    """Returns the findings in the chain's order. A check that fails only because an earlier one did gives none."""
    cards, topology = detect.cards(), detect.topology()
    gpus, built = topology.gpus, list(dict.fromkeys(map(processor, targets)))
    visible = variables.visible(gpus)
    findings = list(hardware.check_cards(cards, topology))
    if not has_errors(findings):
        findings += check_access(cards, topology)
    from_rocminfo, listed = runtime.check_rocminfo(sdk)
    without_kfd = [] if gpus else listed or [card.target for card in cards if card.target]
    findings += [*variables.check_visibility(gpus), *check_targets(visible, without_kfd, targets)]
    findings += _check_host_llvm(host_llvm)
    if thorough:
        findings += [*variables.check_search_paths(sdk), *runtime.check_libraries(sdk), *check_torch(sdk)]
    if from_rocminfo.severity != "error" or not has_errors(findings):
        findings.append(from_rocminfo)
    in_use = [*map(apparent_target, visible), *without_kfd]
    skipped = [target for target in in_use if listed and target not in listed]
    findings += (_skipped_by_runtime(target) for target in skipped if target and target in {gpu.target for gpu in gpus})
    findings += [
        *hardware.check_atomics(visible),
        *_check_mixed_gpus(gpus, built),
        *_check_chips(visible, cards, built),
    ]
    if thorough:
        counted_by_hip = enumerate(target for target in in_use if target not in skipped)
        usable = {} if has_errors(findings) else {index: each for index, each in counted_by_hip if each in built}
        unreachable = [*(gpu.target for gpu in gpus), *(card.target for card in cards)] if has_errors(findings) else []
        findings += probing.check_computation(sdk, built, usable, {*in_use, *unreachable})
    return list(dict.fromkeys(findings))


def examine_after_build(
    sdk: Path, targets: list[str], host_llvm: Sequence[str], changed: bool, due: Path
) -> list[Finding]:
    """Examines thoroughly only if the SDK changed and has not passed since. The file `due` exists until it passes."""
    if changed:
        due.touch()
    findings = examine(sdk, targets, host_llvm, thorough=due.exists())
    if not faults_of_sdk(findings):
        due.unlink(missing_ok=True)
    return findings


def require_working_sdk(findings: list[Finding]) -> None:
    """Fails the build for a wrong result on the emulator. The host's own problems do not fail it."""
    if faults := faults_of_sdk(findings):
        advice = "It stays installed, so that you can examine it. `babs rollback` returns to the previous SDK."
        raise BabsError(Reason.SDK_MISCOMPUTES, f"the SDK does not work. {faults[0].seen}", advice)


def faults_of_sdk(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.code == "emulated-kernel-fails"]


def _check_chips(visible: list[Gpu], cards: list[Card], built: list[str]) -> Iterator[Finding]:
    served = [gpu for gpu in visible if apparent_target(gpu) in built]
    for gpu in served or visible:
        card = next((card for card in cards if card.device_id == gpu.device_id), None)
        if not emulator.is_active():
            yield from check_errata(gpu, card)
        if served and gpu.integrated and gpu.memory:
            yield from hardware.check_integrated_memory(gpu, card)


def _check_host_llvm(roots: Sequence[str]) -> Iterator[Finding]:
    for root in roots:
        if detect.exists(Path(root, "bin/clang")):
            yield Finding("host-llvm", "ok", f"The SDK uses the host's LLVM in {root}, and needs it to run.")
        else:
            seen = f"The SDK needs the host's LLVM in {root}, which is gone."
            yield Finding("host-llvm-gone", "error", seen, "Install it again.", "babs deps --install")


def _skipped_by_runtime(target: str) -> Finding:
    seen = f"The driver has a {target} that rocminfo does not list."
    advice = "The runtime skips GPUs that it does not know, and some kernels misreport a GPU. Try a newer kernel."
    return Finding("rocminfo-skips-gpu", "warning", seen, advice, f"grep -r gfx_target_version {detect.TOPOLOGY}")


def _check_mixed_gpus(gpus: list[Gpu], built: list[str]) -> Iterator[Finding]:
    shown = variables.visible(gpus)
    if len({gpu.integrated for gpu in shown}) == 2:
        served = [gpu for gpu in shown if gpu.target in built or apparent_target(gpu) in built] or shown
        best = [gpu for gpu in served if not gpu.integrated] or served
        seen = f"An integrated GPU ({next(gpu.target for gpu in shown if gpu.integrated)}) is visible beside the card."
        names = ", ".join(sorted({str(gpu.target) for gpu in best}))
        advice = f"Programs may pick the wrong one. This command leaves only {names} visible:"
        yield Finding("integrated-gpu-beside-card", "warning", seen, advice, variables.command_to_show(best, gpus))
