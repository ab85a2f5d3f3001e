#!/usr/bin/env -S python3 -IS
"""Runs a command of clang's with the host's code at -O0, and with the headers that most files share precompiled."""

import fcntl
import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

STANDARD = "algorithm atomic chrono functional iostream map memory mutex sstream string unordered_map unordered_set"
ATEN = "ATen/core/ATen_pch.h ATen/core/Tensor.h ATen/Dispatch.h ATen/TensorIterator.h ATen/TensorUtils.h"
LIBRARY = f"{ATEN} ATen/core/ivalue.h torch/library.h ATen/core/dispatch/Dispatcher.h"
JIT = f"{LIBRARY} ATen/ATen.h torch/csrc/jit/ir/ir.h torch/csrc/autograd/function.h torch/csrc/jit/api/module.h"
# The first pattern that is found in the command decides.
HEADERS = {
    r"\.hip ": f"hip/hip_runtime.h {ATEN} ATen/hip/HIPContext.h ATen/native/hip/Loops.cuh",
    r"-Dtorch_python_EXPORTS": f"torch/csrc/python_headers.h {JIT} torch/csrc/jit/python/pybind_utils.h",
    r"-DCPU_CAPABILITY=": f"{ATEN} ATen/Parallel.h ATen/cpu/vec/functional.h ATen/native/cpu/Loops.h",
    r"torch_cpu\.dir/__/torch/csrc/api/": f"{JIT} torch/types.h torch/nn/cloneable.h torch/nn/pimpl.h",
    r"torch_cpu\.dir/__/torch/": JIT,
    r"torch_(cpu|hip)\.dir/__/aten/": LIBRARY,
    r"(protobuf|protoc|gloo|c10|onnx)\.dir/": STANDARD,
}
OWN_MACRO = re.compile(rb"^# *define (?!TORCH_ASSERT_|_USE_MATH_DEFINES).*^# *include", re.DOTALL | re.MULTILINE)


def precompiled(command: list[str], headers: str) -> Path | None:
    path = Path(os.environ["BUILD_DIR"], hashlib.sha256(repr([Path.cwd(), command, headers]).encode()).hexdigest())
    output = path.with_suffix(".pch")
    with path.open("a") as header:
        fcntl.flock(header, fcntl.LOCK_EX)
        if not path.stat().st_size:
            print(*(f"#include <{name}>" for name in headers.split()), sep="\n", file=header, flush=True)
            emit = ["-S", "-Xclang", "-emit-pch", "-fpch-instantiate-templates"]
            subprocess.run([*command, *emit, path, "-o", output], stderr=subprocess.DEVNULL, check=False)
    return output if output.exists() else None


def header_options(command: list[str], source: str) -> list[str]:
    line = " ".join(command) + " "
    headers = next((names for pattern, names in HEADERS.items() if re.search(pattern, line)), None)
    if not headers or OWN_MACRO.search(Path(source).read_bytes()):
        return []
    shared = [
        word
        for before, word in zip(["", *command], command, strict=False)
        if not {before, word} & {"-o", "-MT", "-MF"} and word not in (source, "-c", "-MD") and not word.startswith("-W")
    ]
    if not source.endswith(".hip"):
        return ["-include-pch", str(file)] if (file := precompiled([*shared, "-xc++"], headers)) else []
    files = {side: precompiled([*shared, "-xhip", f"--cuda-{side}-only"], headers) for side in ("host", "device")}
    return [word for side, file in files.items() if file for word in (f"-Xarch_{side}", f"-Wp,-include-pch,{file}")]


def main(command: list[str]) -> int:
    source = next((word for word in command if word.endswith((".cc", ".cpp", ".hip"))), "")
    if "-M" in command:
        return subprocess.call([*command, "--cuda-host-only"])
    if "-c" not in command:
        return subprocess.call(command)
    if any(word.endswith(".c") for word in command):  # GCC only warns of this
        command = [word for word in command if not word.startswith("-std=c++")]
    command += ["-w", "-Xarch_host", "-O0"] if source.endswith(".hip") else ["-w", "-O0"]
    options = header_options(command, source) if source else []
    # A few files clash with a header that they do not include.
    if options and subprocess.call([*command, *options], stderr=subprocess.DEVNULL) == 0:
        return 0
    return subprocess.call(command)


sys.exit(main(sys.argv[1:]))
