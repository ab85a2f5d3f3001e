"""Runs cases, in the form of compiler/case.h, on an emulated GPU and compares them with the host's C compiler."""

import re
import sys
from pathlib import Path

from emulation import emulate, passed, run

FOLDER = Path(__file__).with_name("compiler")
KNOWN_FAULTS = (FOLDER / "known_faults.h").read_text()
FLAGS = ["-w", "-fwrapv"]
# Without HIP's headers and the host's half, a compile takes a fraction of the time.
ONLY_KERNELS = ["-xhip", "-nogpuinc", "-nogpulib", "--offload-device-only", "--no-gpu-bundle-output"]


class Cases:
    def __init__(self, sdk, folder, text):
        self.sdk, self.folder, self.source, self.cpu = sdk, folder, folder / "cases.h", folder / "cpu.so"
        self.names = re.findall(r"^CASE\((\w+)\)", text, re.MULTILINE)
        # One file, as hipRTC and OpenCL take it.
        header = (FOLDER / "case.h").read_text().replace("#pragma once", "")
        self.source.write_text(text.replace('#include "case.h"', header))
        run("cc", *FLAGS, "-shared", "-fPIC", "-xc", self.source, "-o", self.cpu)

    def wrong(self, target, way, *arguments):
        """A line for each kernel that disagrees with the CPU. compiler/run_cases.py has the ways."""
        command = [sys.executable, FOLDER / "run_cases.py", self.sdk, self.source, self.cpu, way, *arguments]
        output = emulate(self.sdk, target, *command, env={"XDG_CACHE_HOME": str(self.folder)})
        wrong = [line for line in output.splitlines() if line.startswith("wrong ")]
        assert len(wrong) + len(passed(output)) == 2 * len(self.names) > 0
        return wrong

    def wrong_when_compiled(self, target, *flags, compiler="bin/amdclang"):
        code = self.folder / "cases.co"
        run(self.sdk / compiler, *FLAGS, *ONLY_KERNELS, f"--offload-arch={target}", *flags, self.source, "-o", code)
        return self.wrong(target, "code-object", code)
