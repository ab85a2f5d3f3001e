"""What `build_type` adds to a spec. A release build is the spec as rendered."""

import shlex
from dataclasses import replace
from pathlib import Path

from rocmbuild.model.node import Spec
from rocmbuild.model.recipe import BuildType

# CMake's name for each, and the flags for other build systems.
_TYPES = {
    "release-with-symbols": ("RelWithDebInfo", "-O2 -g"),
    "debug": ("Debug", "-O0 -g"),
    "asan": ("RelWithDebInfo", "-O2 -g -fsanitize=address -fno-omit-frame-pointer"),
}
# One process can hold only one sanitizer runtime, so the SDK's clang uses the host compiler's.
_ASAN_WITH_SDK_COMPILER = "-fno-gpu-sanitize -fno-sanitize-link-runtime"
_LINK_ASAN = "-Wl,--push-state,--no-as-needed,-lasan,--pop-state"
PRELOAD_ASAN = 'export LD_PRELOAD="$(cc -print-file-name=libasan.so) $LD_PRELOAD"\n'


def with_build_type(spec: Spec, build_type: BuildType, checkout: Path) -> Spec:
    """Debug information names the checkout, so its path becomes an input."""
    if build_type == "release":
        return spec
    cmake_type, flags = _TYPES[build_type]
    mapping = f"-ffile-prefix-map=${{SOURCE_DIR}}={checkout}"
    flags += f" {mapping if shlex.quote(str(checkout)) == str(checkout) else shlex.quote(mapping)}"
    link_flags = {}
    if build_type == "asan":
        if spec.sdk_compiler:
            flags += f" {_ASAN_WITH_SDK_COMPILER}"
        link_flags = {"LDFLAGS": _LINK_ASAN if spec.sdk_compiler else "-fsanitize=address"}
    variables = _appended(spec.variables, dict.fromkeys(["CFLAGS", "CXXFLAGS", "HIPFLAGS"], flags) | link_flags)
    # CMake reads those variables only where the recipe gives no flags of its own.
    own = [name for name in ("CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS", "CMAKE_HIP_FLAGS") if name in spec.options]
    options = _appended(spec.options, dict.fromkeys(own, flags))
    if spec.build_system == "cmake":
        options["CMAKE_BUILD_TYPE"] = cmake_type
    return replace(spec, variables=variables, options=options)


def _appended(old: dict[str, str], more: dict[str, str]) -> dict[str, str]:
    return old | {name: f"{old.get(name, '')} {text}".lstrip() for name, text in more.items()}
