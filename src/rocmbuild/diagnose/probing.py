"""Small computations with known results, on the host's GPUs and on emulated ones."""

import re
import shlex
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from rocmbuild.diagnose.finding import DRIVER_LOG, Finding
from rocmbuild.diagnose.runtime import SECONDS, run
from rocmbuild.gpu import emulator
from rocmbuild.host.process import SYSTEM_PATH
from rocmbuild.sdk.generated import sdk_environment

_PROBES = Path(__file__).with_name("probes")
_LIBRARIES = {"kernel": ["amdhip64", "hsa-runtime64"], "matrix-product": ["rocblas"]}
_QUEUE_REFUSED = 3  # the exit status of probes/kernel.hip


def check_computation(
    sdk: Path, built: list[str], devices: dict[int, str], present: Collection[str | None]
) -> Iterator[Finding]:
    """Probes `devices`, given by HIP's index. Then emulates each built target whose kernel ran on none of them.

    `present` are the targets that this host should have been able to run.
    """
    if not (sdk / "bin/hipcc").exists() or not (sdk / "lib/libamdhip64.so").exists():
        return
    proven = set()
    with tempfile.TemporaryDirectory() as folder:
        for probe, target, finding in _on_devices(sdk, Path(folder), devices) if devices else ():
            yield finding
            if probe == "kernel" and finding.severity == "ok":
                proven.add(target)
        if unproven := [target for target in built if target not in proven]:
            yield from _on_emulator(sdk, Path(folder), unproven, present)


def _on_devices(sdk: Path, folder: Path, devices: dict[int, str]) -> Iterator[tuple[str, str, Finding]]:
    env = sdk_environment(sdk)
    commands: dict[str, list[Path]] = {}
    for probe, libraries in _LIBRARIES.items():
        if (sdk / f"lib/lib{libraries[0]}.so").exists():
            if failure := _compile(sdk, probe, folder, env):
                yield probe, "", failure
                break
            commands[probe] = [folder / probe]
    if any(sdk.glob("lib/python*/site-packages/torch")):
        commands["convolution"] = [sdk / "bin/python3", _PROBES / "convolution.py"]
    env = _with_sanitizer(sdk, env)
    kind = "emulated GPU" if emulator.is_active() else "GPU"
    for index, target in devices.items():
        for probe, command in commands.items():
            finding = _verdict(probe, f"{kind} {index} ({target})", target, *run(*command, str(index), env=env))
            yield probe, target, finding
            if finding.severity != "ok":
                break  # each probe needs what the one before it tested


def _verdict(probe: str, gpu: str, target: str, status: int | None, text: str) -> Finding:
    what = f"A small {probe.replace('-', ' ')} on {gpu}"
    if status == 0:
        return Finding("kernel-ok", "ok", f"{what} gave the right result.")
    if status is None:
        seen = f"{what} did not end in {SECONDS} s."
        return Finding("kernel-hangs", "error", seen, "Read the driver's log, then reboot.", DRIVER_LOG)
    seen = f"{what} failed: {_reason(status, text)}"
    if probe != "kernel":
        return Finding("kernel-fails", "error", seen, "Check that the libraries hold code for it.", "babs kernels")
    if status != _QUEUE_REFUSED:  # it was just compiled for this target, so it cannot lack code
        return Finding("kernel-fails", "error", seen, "The driver's log may say why.", DRIVER_LOG)
    seen = f"The driver refuses to make a compute queue on {gpu}, so no program can use it."
    if target == "gfx803":
        advice = "Linux 6.12 and 6.13 did so for every gfx803 at first. Use Linux 6.12.21, or 6.14 or later."
    else:
        advice = (
            "Unless other programs have filled the GPU's memory, the driver and the runtime disagree about a queue's "
            "buffers. Use a newer kernel with its own amdgpu, not amdgpu-dkms, and unset HSA_OVERRIDE_GFX_VERSION."
        )
    return Finding("queue-refused", "error", seen, advice, "uname -r")


def _on_emulator(sdk: Path, folder: Path, targets: list[str], present: Collection[str | None]) -> Iterator[Finding]:
    if not emulator.launcher(sdk).exists():
        seen = f"No kernel was run for {', '.join(targets)}, because the SDK has no emulator."
        yield Finding("no-emulator", "warning", seen, "Build it for a full check.", "babs build gpu_emulator")
        return
    # The SDK alone is on trial, so none of the user's variables may hide or disguise the GPU.
    env = sdk_environment(sdk, {"PATH": SYSTEM_PATH, "HOME": str(folder), "TMPDIR": str(folder)})
    if failure := _compile(sdk, "kernel", folder, env, *(f"--offload-arch={target}" for target in targets)):
        yield failure
        return
    env = _with_sanitizer(sdk, env)
    for target in targets:
        status, text = run(*emulator.command_prefix(sdk, [target]), folder / "kernel", "0", env=env)
        example = shlex.join(["babs", "run", "--emulate", target, "--", "rocminfo"])
        if status in (None, emulator.CANNOT_RUN, 126, 127):  # the last two: the program could not be started
            why = f"no answer in {SECONDS} s" if status is None else _reason(status, text)
            seen = f"This host cannot run a kernel on an emulated {target}: {why}"
            yield Finding("emulator-unavailable", "warning", seen, "The SDK itself may be fine.", example)
            return
        if status:
            seen = f"A small kernel on an emulated {target} failed: {_reason(status, text)}"
            advice = "No driver or GPU was involved, so the fault is in the SDK. Look at your own patches and edits."
            yield Finding("emulated-kernel-fails", "error", seen, advice, "babs verify; babs status")
        else:
            seen = f"A small kernel on an emulated {target} gave the right result."
            advice = f"The SDK works for {target}, so look for the fault in the driver or this host's set-up."
            yield Finding("emulated-kernel-ok", "ok", seen, advice if target in present else "")


def _compile(sdk: Path, probe: str, folder: Path, env: dict[str, str], *flags: str) -> Finding | None:
    libraries = (f"-l{library}" for library in _LIBRARIES[probe])
    arguments: list[str | Path] = [_PROBES / f"{probe}.hip", *libraries, "-o", folder / probe, *flags]
    status, text = run(sdk / "bin/hipcc", *arguments, env=env, seconds=300)
    if status == 0:
        return None
    seen = f"hipcc failed on a small {probe}: {next((line for line in text.splitlines() if 'error' in line), text)}"
    return Finding("kernel-does-not-compile", "error", seen, "The SDK may be damaged.", "babs verify")


def _with_sanitizer(sdk: Path, env: dict[str, str]) -> dict[str, str]:
    """Preloads AddressSanitizer if the SDK uses it. It crashes when only a dependency of a library loads it."""
    _, loaded = run("ldd", *(sdk / f"lib/lib{names[0]}.so" for names in _LIBRARIES.values()), env=env)
    found = re.search(r"libasan\.so\S* => (/\S+)", loaded)
    return env | {"LD_PRELOAD": f"{found[1]} {env.get('LD_PRELOAD', '')}"} if found else env


def _reason(status: int, text: str) -> str:
    """Returns the line that says why a probe failed: the emulator's first line, or else the program's last."""
    lines = text.splitlines() or [f"exit status {status}"]
    return next((line for line in lines if line.startswith("gpu-emulator: ")), lines[-1])
