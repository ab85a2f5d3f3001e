"""Checks that run the SDK's own programs and libraries."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose.finding import Finding

_PROBES = Path(__file__).with_name("probes")
_SECONDS = int(os.environ.get("BABS_DOCTOR_SECONDS") or 60)
_DRIVER_LOG = "sudo dmesg | grep -iE 'amdgpu|kfd'"


def _run(*command: str | Path, env: dict[str, str] | None = None, seconds: int = _SECONDS) -> tuple[int | None, str]:
    """The exit status, or None past the time limit, and the output without its colours."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env)
            status = child.wait(seconds)
        except subprocess.TimeoutExpired:
            child.kill()  # and do not wait: a process stuck in the driver never ends
            status = None
        except OSError as error:
            return 127, str(error)
        output.seek(0)
        return status, re.sub(r"\x1b\[[0-9;]*m", "", output.read()).strip()


def check_rocminfo(sdk: Path, devices_are_fine: bool) -> tuple[list[Finding], list[str]]:
    """The findings, and the targets of the GPUs that it lists."""
    program = sdk / "bin/rocminfo"
    command = shlex.quote(str(program))
    if not program.exists():
        return [
            Finding(
                "no-rocminfo",
                "warning",
                f"{program} is not built.",
                "Build it for a full check.",
                "babs build rocminfo",
            )
        ], []
    status, text = _run(program)
    targets = re.findall(r"^\s*Name:\s+(gfx\w+)\s*$", text, re.MULTILINE)
    if status is None:
        return [
            Finding(
                "rocminfo-hangs",
                "error",
                f"rocminfo gave no answer in {_SECONDS} s.",
                "Read the driver's log, then reboot.",
                _DRIVER_LOG,
            )
        ], []
    refusal = re.search(r"ROCk module is NOT .*|Unable to open .*", text)
    if refusal:
        advice = "Read the driver's log." if devices_are_fine else "It starts, and stops at the problem above."
        return [
            Finding(
                "rocminfo-no-device",
                "error",
                f"rocminfo says: {refusal[0]}",
                advice,
                _DRIVER_LOG if devices_are_fine else command,
            )
        ], []
    if status or "hsa api call failure" in text:  # it may fail with status 0
        detail = " ".join(text[max(0, text.find("hsa api call failure")) :].splitlines()[:2])
        return [
            Finding("rocminfo-fails", "error", f"rocminfo failed: {detail}", "Its whole output may say more.", command)
        ], []
    if not targets:
        advice = "The runtime may not know this GPU, or a variable hides it."
        return [
            Finding(
                "rocminfo-no-gpu",
                "error",
                "rocminfo runs, but lists no GPU.",
                advice,
                "env | grep -E 'VISIBLE_DEVICES|HSA_'",
            )
        ], []
    return [Finding("rocminfo-ok", "ok", f"rocminfo lists {', '.join(targets)}.")], targets


def check_libraries(sdk: Path) -> Iterator[Finding]:
    for library in sorted({path.resolve() for path in sdk.glob("lib/*.so*")}):
        _, text = _run("ldd", library)
        if problem := re.search(r"\S+ => not found|version `\S+ not found.*|error while loading.*", text):
            seen = f"{library.name} does not load: {problem[0]}"
            advice = "A host library is gone, or LD_LIBRARY_PATH has an older one. A build repairs the first."
            yield Finding("library-does-not-load", "error", seen, advice, "babs deps; babs build")


def check_computation(sdk: Path, env: dict[str, str], devices: dict[int, str]) -> Iterator[Finding]:
    """Compiles and runs the probes on each of `devices`, given by HIP's index."""
    if not devices or not (sdk / "bin/hipcc").exists():
        return
    with tempfile.TemporaryDirectory() as folder:
        probes: dict[str, list[str | Path]] = {}
        for name, library in (("kernel", "amdhip64"), ("matrix-product", "rocblas")):
            if (sdk / f"lib/lib{library}.so").exists():
                program = Path(folder) / name
                status, text = _run(
                    sdk / "bin/hipcc", _PROBES / f"{name}.hip", f"-l{library}", "-o", program, env=env, seconds=300
                )
                if status == 0:
                    probes[name] = [program]
                else:
                    first = next((line for line in text.splitlines() if "error" in line), text)
                    yield Finding(
                        "kernel-does-not-compile",
                        "error",
                        f"hipcc failed on a small {name}: {first}",
                        "The SDK may be damaged.",
                        "babs verify",
                    )
        if any(sdk.glob("lib/python*/site-packages/torch")):
            probes["convolution"] = [sdk / "bin/python3", _PROBES / "convolution.py"]
        for index, target in devices.items():
            for name, command in probes.items():
                yield _outcome(
                    f"A small {name.replace('-', ' ')} on GPU {index} ({target})", *_run(*command, str(index), env=env)
                )


def _outcome(what: str, status: int | None, text: str) -> Finding:
    if status is None:
        return Finding(
            "kernel-hangs",
            "error",
            f"{what} did not end in {_SECONDS} s.",
            "Read the driver's log, then reboot.",
            _DRIVER_LOG,
        )
    if status:
        last = text.splitlines()[-1] if text else f"exit status {status}"
        return Finding(
            "kernel-fails",
            "error",
            f"{what} failed: {last}",
            "See whether the libraries hold its target.",
            "babs kernels",
        )
    return Finding("kernel-ok", "ok", f"{what} gave the right result.")
