"""Compiles a HIP file's passes apart: one for the host, and one for each GPU target.

Each can then have its own precompiled header and its own entry in ccache, so a new target leaves the others alone. The
host's pass comes first. If it registers no kernel and no variable, no GPU code could be reached, and none is made.
"""

import os
import re
from collections.abc import Callable

from rocmbuild.build.launcher.command import Compile, Failed, jobs_of, run
from rocmbuild.build.launcher.settings import write_text

# The passes of these cannot be asked for apart, or `ld -r` would lose the object's marks.
_NEEDS_ONE_COMMAND = re.compile(r"^-f[\w-]*sanitize|^-fcf-protection=(?!none)")
_TARGET_PREFIX = "hipv4-amdgcn-amd-amdhsa--"
# What clang itself would put in the host's object. The runtime needs the code to start at a page.
_HOLDER = """.section .hip_fatbin,"a"
.p2align 12
.globl {symbol}
.hidden {symbol}
{symbol}: .incbin "{name}"
.section .note.GNU-stack,"",@progbits
"""


def bundler_of(compile: Compile) -> list[str] | None:
    """Returns the command with which clang would bundle the targets' code, if this is an ordinary HIP compile."""
    named = {name for flag in filter(_is_target, compile.flags) for name in flag.partition("=")[2].split(",")}
    if not named or any(map(_NEEDS_ONE_COMMAND.search, compile.flags)):
        return None
    try:
        *_, bundler, host = [[""], [""], *jobs_of(compile.words)]
    except Failed:
        return None
    is_ordinary = "clang-offload-bundler" in bundler[0] and "-fcuda-include-gpubinary" in host
    return bundler if is_ordinary and set(_targets(bundler)) == named else None


def _is_target(flag: str) -> bool:
    return flag.startswith(("--offload-arch=", "--amdgpu-target=", "--cuda-gpu-arch="))


def without_targets(flags: list[str]) -> list[str]:
    return [flag for flag in flags if not _is_target(flag)]


def _targets(bundler: list[str]) -> list[str]:
    listed = next(word for word in bundler if word.startswith("-targets="))
    return [entry.removeprefix(_TARGET_PREFIX) for entry in listed.split(",")[1:]]


def compile_apart(
    compile: Compile, bundler: list[str], identity: str, run_pass: Callable[[Compile, str], None]
) -> list[str]:
    """Returns the objects that together equal the compile's own. `identity` tells its static symbols from others'."""
    flags = without_targets(compile.flags)
    shared = compile._replace(flags=[*flags, "-Qunused-arguments", f"-cuid={identity}"])
    # `ld -r` would damage the table of significant addresses.
    run_pass(shared.into(compile.output, "--offload-host-only", "-fno-addrsig"), "host")
    with open(compile.output, "rb") as file:
        symbol = re.search(rb"__hip_fatbin_[0-9a-f]+(?=\0)", file.read())
    if not symbol:
        return [compile.output]
    stem, codes = compile.output.removesuffix(".o"), []
    for target in _targets(bundler):
        code = shared.into(f"{stem}-{target.replace(':', '_')}.o", "--offload-device-only", "--no-gpu-bundle-output")
        run_pass(code._replace(flags=[*code.flags, f"--offload-arch={target}"]), target)
        codes.append(f"-input={code.output}")
    run([*filter(None, bundler), *codes, f"-output={stem}.bundle"])
    folder, name = os.path.split(f"{stem}.bundle")
    write_text(f"{stem}.s", _HOLDER.format(symbol=symbol[0].decode(), name=name))
    run(["as", "-I", folder, f"{stem}.s", "-o", f"{stem}-bundle.o"])
    return [compile.output, f"{stem}-bundle.o"]
