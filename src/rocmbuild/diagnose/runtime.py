"""Whether the SDK's libraries load, and what its rocminfo sees."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose.finding import DRIVER_LOG, Finding
from rocmbuild.host.process import TOLERANT_ASAN

SECONDS = int(os.environ.get("BABS_DOCTOR_SECONDS") or 60)
_SEE_ABOVE = "It starts, and stops at the problem above."


def run(*command: str | Path, env: dict[str, str] | None = None, seconds: int = SECONDS) -> tuple[int | None, str]:
    """The exit status, or None past the time limit, and the output without its colours."""
    env = TOLERANT_ASAN | (env or dict(os.environ))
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
    if not program.exists():
        seen, command = f"{program} is not built.", "babs build rocminfo"
        return [Finding("no-rocminfo", "warning", seen, "Build it for a full check.", command)], []
    status, text = run(program)
    if problem := _rocminfo_problem(status, text, shlex.quote(str(program)), devices_are_fine):
        return [problem], []
    if targets := re.findall(r"^\s*Name:\s+(gfx\w+)\s*$", text, re.MULTILINE):
        return [Finding("rocminfo-ok", "ok", f"rocminfo lists {', '.join(targets)}.")], targets
    seen, advice = "rocminfo runs, but lists no GPU.", "The runtime may not know this GPU, or a variable hides it."
    advice = advice if devices_are_fine else _SEE_ABOVE
    return [Finding("rocminfo-no-gpu", "error", seen, advice, "env | grep -E 'VISIBLE_DEVICES|HSA_'")], []


def _rocminfo_problem(status: int | None, text: str, command: str, devices_are_fine: bool) -> Finding | None:
    if status is None:
        seen = f"rocminfo gave no answer in {SECONDS} s."
        return Finding("rocminfo-hangs", "error", seen, "Read the driver's log, then reboot.", DRIVER_LOG)
    if refusal := re.search(r"ROCk module is NOT .*|Unable to open .*", text):
        advice, command = ("Read the driver's log.", DRIVER_LOG) if devices_are_fine else (_SEE_ABOVE, command)
        return Finding("rocminfo-no-device", "error", f"rocminfo says: {refusal[0]}", advice, command)
    if status or "hsa api call failure" in text:  # it may fail with status 0
        detail = " ".join(text[max(0, text.find("hsa api call failure")) :].splitlines()[:2])
        advice = "Its whole output may say more." if devices_are_fine else _SEE_ABOVE
        return Finding("rocminfo-fails", "error", f"rocminfo failed: {detail}", advice, command)
    return None


def check_libraries(sdk: Path) -> Iterator[Finding]:
    for library in sorted({path.resolve() for path in sdk.glob("lib/*.so*")}):
        _, text = run("ldd", library)
        if problem := re.search(r"\S+ => not found|version `\S+ not found.*|error while loading.*", text):
            seen = f"{library.name} does not load: {problem[0]}"
            advice = "A host library is gone, or LD_LIBRARY_PATH has an older one. A build repairs the first."
            yield Finding("library-does-not-load", "error", seen, advice, "babs deps; babs build")
