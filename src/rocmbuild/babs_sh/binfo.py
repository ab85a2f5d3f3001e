"""Turns a .binfo file of babs.sh into a recipe."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from rocmbuild.babs_sh.files import binfo_name, read_text, run_bash_file
from rocmbuild.errors import Reason, UsageError
from rocmbuild.events import Emit
from rocmbuild.host.process import SYSTEM_PATH
from rocmbuild.model.recipe import NAME, VARIABLE, VARIABLES

_PHASES = ["PRE_CONFIG", "CONFIG", "POST_CONFIG", "BUILD", "INSTALL", "POST_INSTALL"]
_READ = ["NAME", "UPSTREAM_REPO_URL", "UPSTREAM_REPO_VERSION_TAG", "SRC_DIR", "SRC_CLONE_DIR", "CMAKE_CFG"]
_READ += [*(f"{phase}_CMD_ARRAY" for phase in _PHASES), *(f"NO_{phase}" for phase in _PHASES)]
_SOURCES = "/@sources@"
# The file runs with babs.sh's variables set to the text of ours.
_GIVEN = {
    "SDK_SRC_ROOT_DIR": _SOURCES,
    "INSTALL_DIR_PREFIX_SDK_ROOT": "${ROCM_PATH}",
    "INSTALL_DIR_PREFIX_HIP_LLVM": "${ROCM_PATH}/llvm",
    "BINFO_APP_BUILD_DIR": "${BUILD_DIR}",
    "SEMICOLON_SEPARATED_GPU_TARGET_LIST_DEFAULT": "${GPU_TARGETS}",
    "COMMA_SEPARATED_GPU_TARGET_LIST_DEFAULT": "${GPU_TARGETS//;/,}",
    "SPACE_SEPARATED_GPU_TARGET_LIST_DEFAULT": "${GPU_TARGETS//;/${IFS:0:1}}",
    "SDK_C_COMPILER_DEFAULT": "cc",
    "SDK_CXX_COMPILER_DEFAULT": "c++",
    "SDK_C_COMPILER_HIPCC": "${ROCM_PATH}/bin/hipcc",
    "SDK_CXX_COMPILER_HIPCC": "${ROCM_PATH}/bin/hipcc",
    "SDK_C_COMPILER_HIP_CLANG": "${ROCM_PATH}/llvm/bin/clang",
    "SDK_CXX_COMPILER_HIP_CLANG": "${ROCM_PATH}/llvm/bin/clang++",
    **dict.fromkeys(
        ["BINFO_BUILD_CPU_COUNT", *(f"BUILD_CPU_COUNT_{kind}" for kind in ("DEFAULT", "MODERATE", "SAFE"))], "${JOBS}"
    ),
}


@dataclass(frozen=True)
class Imported:
    name: str
    text: str
    losses: list[str]


def import_binfo(path: Path, rocm_version: str, emit: Emit) -> Imported:
    found = run_bash_file(path, [f"BINFO_APP_{key}" for key in _READ], {"PATH": SYSTEM_PATH, **_GIVEN}, emit)
    values = {key.removeprefix("BINFO_APP_"): lines for key, lines in found.items()}
    name, url, ref, source_dir, clone_dir, _ = (" ".join(values[key]) for key in _READ[:6])
    name = name or binfo_name(path.name)
    if not re.fullmatch(NAME, name):
        raise UsageError(Reason.INVALID_FILE, f"{path}: '{name}' cannot be a recipe's name")
    if not url:
        raise UsageError(Reason.INVALID_FILE, f"{path} sets no BINFO_APP_UPSTREAM_REPO_URL")
    root = (clone_dir or source_dir or f"{_SOURCES}/{name}").rstrip("/")
    values = {key: [line.replace(root, "${SOURCE_DIR}") for line in lines] for key, lines in values.items()}

    losses = ["dependencies: a .binfo file names none, so list them under `depends`"]
    source = {"git": url, "ref": ref or f"rocm-{rocm_version}"}
    options, subdir = _cmake_options(path, " ".join(values["CMAKE_CFG"]), losses)
    if subdir := subdir or "".join(values["SRC_DIR"]).removeprefix("${SOURCE_DIR}").strip("/"):
        source["subdir"] = subdir
    steps = _steps(values, options, subdir, losses)
    written = str(steps)
    uses_gpu = "GPU_TARGETS" in written
    depends = ["hip"] if uses_gpu or "/bin/hipcc" in written or "/llvm/bin" in written else []
    if _SOURCES in written:
        losses.append(f"paths into other projects' sources, marked {_SOURCES}: a build sees only its own")
    losses += _unknown_variables(read_text(path))
    recipe = {"source": source, "depends": depends, **({"gpu": True} if uses_gpu else {}), **steps}
    return Imported(name, yaml.dump(recipe, Dumper=_Dumper, sort_keys=False, width=120, allow_unicode=True), losses)


def _cmake_options(path: Path, text: str, losses: list[str]) -> tuple[dict[str, str], str]:
    try:
        words = shlex.split(re.sub(r"(^|\s)-D\s+", r"\1-D", text))
    except ValueError as error:
        raise UsageError(Reason.INVALID_FILE, f"{path}: BINFO_APP_CMAKE_CFG: {error}") from error
    options, subdir = {}, ""
    for word in words:
        if option := re.fullmatch(r"-D([\w.+:-]+)=(.*)", word):
            if set(VARIABLE.findall(option[2])) - set(VARIABLES):
                losses.append(f"the option {option[1]}, whose value needs a shell")
            elif option[1].partition(":")[0] not in (
                "CMAKE_INSTALL_PREFIX",
                "CMAKE_INSTALL_LIBDIR",
                "CMAKE_PREFIX_PATH",
            ):
                options[option[1]] = option[2]
        elif word.startswith("${SOURCE_DIR}"):
            subdir = word.removeprefix("${SOURCE_DIR}").strip("/")
        else:
            losses.append(f"the CMake argument {word}")
    return options, subdir


def _steps(values: dict[str, list[str]], options: dict[str, str], subdir: str, losses: list[str]) -> dict[str, Any]:
    skipped = {phase for phase in _PHASES if "".join(values[f"NO_{phase}"]) not in ("", "0")}
    own = {phase: "" if phase in skipped else "\n".join(values[f"{phase}_CMD_ARRAY"]) for phase in _PHASES}
    for phase in ("INSTALL", "POST_INSTALL"):
        own[phase] = own[phase].replace("${ROCM_PATH}", "${INSTALL_DIR}")
    if any(own.values()):
        losses.append("writing into the SDK: commands must put their files in $INSTALL_DIR, so read them over")
    middle = {"CONFIG", "BUILD", "INSTALL"}
    if not (middle & skipped or any(own[phase] for phase in (*middle, "POST_CONFIG"))):
        steps = {"prepare": own["PRE_CONFIG"], "cmake": options, "finish": own["POST_INSTALL"]}
        return {key: value for key, value in steps.items() if value != ""}
    defines = [_in_double_quotes(f"-D{name}={value}") for name, value in options.items()]
    usual = {
        "CONFIG": " ".join(
            [
                f'cmake -S "$SOURCE_DIR"/{shlex.quote(subdir or ".")} -DCMAKE_INSTALL_PREFIX="$INSTALL_DIR"',
                "-DCMAKE_INSTALL_LIBDIR=lib",
                *defines,
            ]
        ),
        "BUILD": "make",
        "INSTALL": "make install",
    }
    own |= {phase: command for phase, command in usual.items() if phase not in skipped and not own[phase]}
    groups = {"configure": _PHASES[:3], "build": _PHASES[3:4], "install": _PHASES[4:]}
    # Each array had a shell of its own, which started in the build folder.
    scripts = {
        step: '\ncd "$BUILD_DIR"\n'.join(own[phase] for phase in phases if own[phase])
        for step, phases in groups.items()
    }
    return {"script": {step: script for step, script in scripts.items() if script}}


def _in_double_quotes(word: str) -> str:
    return '"' + re.sub(r'["\\`]|\$(?!\{)', r"\\\g<0>", word) + '"'


def _unknown_variables(text: str) -> list[str]:
    text = re.sub(r"(?m)^\s*#.*", "", text)
    assigned = set(re.findall(r"(?m)^\s*(?:export\s+|\"\s*(?:export\s+)?)?([A-Za-z_]\w*)\+?=", text))
    read = set(re.findall(r"(?<!\\)\$\{?([A-Z]\w*)", text))
    ignored = {
        name for name in assigned if name.startswith("BINFO_") and name.removeprefix("BINFO_APP_") not in _READ
    } - read
    return [
        *(f"the setting {name}" for name in sorted(ignored)),
        *(f"${name}, which was empty" for name in sorted(read - assigned - _GIVEN.keys() - {"PATH"})),
    ]


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
