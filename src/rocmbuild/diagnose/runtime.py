"""Whether the SDK's libraries load, and what its rocminfo sees."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.diagnose import driver
from rocmbuild.diagnose.finding import DRIVER_LOG, Finding
from rocmbuild.errors import truncate_list
from rocmbuild.host.process import TOLERANT_ASAN

SECONDS = int(os.environ.get("BABS_DOCTOR_SECONDS") or 60)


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


def check_rocminfo(sdk: Path) -> tuple[Finding, list[str]]:
    """The finding, and the targets of the GPUs that rocminfo lists."""
    program = sdk / "bin/rocminfo"
    if not program.exists():
        seen, command = f"{program} is not built.", "babs build rocminfo"
        return Finding("no-rocminfo", "warning", seen, "Build it for a full check.", command), []
    status, text = run(program)
    if problem := _rocminfo_problem(status, text, shlex.quote(str(program))):
        return problem, []
    if targets := re.findall(r"^\s*Name:\s+(gfx\d+[\da-f]{2})\s*$", text, re.MULTILINE):
        return Finding("rocminfo-ok", "ok", f"rocminfo lists {', '.join(targets)}."), targets
    seen, advice = "rocminfo runs, but lists no GPU.", "The runtime may not know this GPU, or a variable hides it."
    return Finding("rocminfo-no-gpu", "error", seen, advice, "env | grep -E 'VISIBLE_DEVICES|HSA_'"), []


def _rocminfo_problem(status: int | None, text: str, command: str) -> Finding | None:
    if status is None:
        seen = f"rocminfo gave no answer in {SECONDS} s."
        return Finding("rocminfo-hangs", "error", seen, "Read the driver's log, then reboot.", DRIVER_LOG)
    if "ROCk module is NOT loaded" in text and driver.is_built_in():
        seen = "This SDK's rocminfo does not recognise an amdgpu that is built into the kernel."
        advice = "HIP programs are not affected. Build again to get a rocminfo that does."
        return Finding("rocminfo-outdated", "warning", seen, advice, "babs build")
    if refusal := re.search(r"ROCk module is NOT .*|Unable to open .*", text):
        seen = f"rocminfo says: {refusal[0]}"
        return Finding("rocminfo-no-device", "error", seen, "Read the driver's log.", DRIVER_LOG)
    if status or "hsa api call failure" in text:  # it may fail with status 0
        detail = " ".join(text[max(0, text.find("hsa api call failure")) :].splitlines()[:2])
        return Finding("rocminfo-fails", "error", f"rocminfo failed: {detail}", "Its output may say more.", command)
    return None


def check_libraries(sdk: Path) -> Iterator[Finding]:
    """One finding for each thing that is missing, however many libraries need it."""
    broken: dict[str, list[str]] = {}
    for library in sorted({Path(os.path.realpath(path)) for path in sdk.glob("lib/*.so*")}):
        _, text = run("ldd", library)
        if problem := re.search(r"\S+ => not found|version `\S+ not found|error while loading.*", text):
            broken.setdefault(problem[0], []).append(library.name)
    for missing, names in broken.items():
        seen = f"{truncate_list(names, 3)} cannot be loaded: {missing}"
        advice = (
            "If a host library is gone, a build repairs that. Otherwise LD_LIBRARY_PATH has an older version of it."
        )
        yield Finding("library-does-not-load", "error", seen, advice, "babs deps; babs build")
