"""Turns a .binfo file of babs.sh into a recipe, and lists what that loses."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from rocmbuild.babs_sh import rewriting
from rocmbuild.babs_sh.files import EXPORTED, binfo_name, read_text, run_bash_file
from rocmbuild.babs_sh.rewriting import INSTALL_DIR, SDK, SETS_THE_SHELL, double_quoted
from rocmbuild.errors import Reason, UsageError
from rocmbuild.events import Emit
from rocmbuild.host.process import SYSTEM_PATH
from rocmbuild.model.recipe import NAME, VARIABLE, VARIABLES

_PHASES = ["PRE_CONFIG", "CONFIG", "POST_CONFIG", "BUILD", "INSTALL", "POST_INSTALL"]
_STEPS = {"configure": _PHASES[:3], "build": _PHASES[3:4], "install": _PHASES[4:]}
_SKIPS = {phase: {f"NO_{phase}", f"NO_{phase.replace('_', '')}"} for phase in _PHASES}
_SETTINGS = ["NAME", "UPSTREAM_REPO_URL", "UPSTREAM_REPO_VERSION_TAG", "SRC_DIR", "CMAKE_CFG", "CMAKE_BUILD_TYPE"]
_READ = [*_SETTINGS, *(f"{phase}_CMD_ARRAY" for phase in _PHASES), *sorted(set().union(*_SKIPS.values()))]
_WITHOUT_EFFECT = r"BINFO_APP_(SRC_(CLONE_DIR|\w+_BASENAME)|\w+_EXECUTE_ALWAYS)"
_SET_BY_BABS = ("CMAKE_INSTALL_PREFIX", "CMAKE_INSTALL_LIBDIR", "CMAKE_PREFIX_PATH")
_SOURCES, _CC, _CXX = "/@sources@", "@cc@", "@c++@"
_MAKE_FOLDERS = 'mkdir -p "$INSTALL_DIR"/{bin,lib,include,share}'
_NO_BAKED_RUN_PATHS = (
    "# libtool would write the build's folders into run paths.\n"
    "if [ -f libtool ]; then sed -i -E 's/^(hardcode_libdir_flag_spec|runpath_var)=.*/\\1=/' libtool; fi"
)

Phases = dict[str, list[str]]


@dataclass(frozen=True)
class Imported:
    name: str
    recipe: dict[str, Any]
    patches: list[Path]
    losses: list[str]

    @property
    def text(self) -> str:
        return yaml.dump(self.recipe, Dumper=_Dumper, sort_keys=False, width=120, allow_unicode=True)


def import_binfo(path: Path, rocm_version: str, emit: Emit) -> Imported:
    given = _variables(rocm_version)
    values = _read(path, given, emit)
    name, url, ref, source_dir, cmake_text, build_type = (" ".join(values[key]) for key in _SETTINGS)
    name = name or binfo_name(path.name)
    if not re.fullmatch(NAME, name):
        raise UsageError(Reason.INVALID_FILE, f"{path}: '{name}' cannot be a recipe's name")
    if not (url or cmake_text or any(values[f"{phase}_CMD_ARRAY"] for phase in _PHASES)):
        raise UsageError(Reason.INVALID_FILE, f"{path} sets neither a repository nor any command")

    losses = ["dependencies: a .binfo file names none, so list them under `depends`"]
    options, subdir = _cmake_options(path, cmake_text, losses)
    options = ({"CMAKE_BUILD_TYPE": build_type} if build_type else {}) | options
    subdir = subdir or source_dir.removeprefix("${SOURCE_DIR}").strip("/")
    steps = _steps(values, options if cmake_text else None, subdir, losses)
    written = str(steps).replace("\\n", "\n")
    source = {"git": url, "ref": ref or f"rocm-{rocm_version}", "subdir": subdir, "submodules": True}
    recipe = {
        "aliases": [path.stem],
        "source": {key: value for key, value in source.items() if value} if url else "none",
        "depends": ["hip"] if re.search(r"GPU_TARGETS|/bin/hipcc|/llvm/bin|--with-(rocm|hip)", written) else [],
        "host_packages": list(rewriting.host_packages(written)) or None,
        "gpu": "GPU_TARGETS" in written or None,
        **steps,
    }
    patches = _patches_beside(path, name) if url else []
    if not url and re.search(r"SOURCE_DIR|'cmake'", written):
        losses.append("the source: the file names no repository, so fill in `source`")
    if url and not patches and re.search(r"\./(?!autogen|bootstrap)[\w-]+\.sh", written):
        losses.append(f"patches, which may add the scripts that it runs: none are in patches/rocm-*/{name} beside it")
    if patches and not ref:
        losses.append(f"the tag: the patches were made for babs.sh's release, and `ref` is now rocm-{rocm_version}")
    if _SOURCES in written:
        losses.append(f"paths into other projects' sources, marked {_SOURCES}: a build sees only its own")
    losses += _unknown_variables(read_text(path), given)
    recipe = {key: value for key, value in recipe.items() if value is not None}
    return Imported(name, recipe, patches, list(dict.fromkeys(losses)))


def _variables(rocm_version: str) -> dict[str, str]:
    """Returns babs.sh's variables, each set to the text that stands for it in a recipe."""
    major, minor, patch = [*rocm_version.split("."), "0", "0"][:3]
    aliases = {
        SDK: "INSTALL_DIR_PREFIX_SDK_ROOT INSTALL_DIR_PREFIX_HIPCC ROCM_PATH ROCM_DIR HIP_PATH",
        f"{SDK}/llvm": "INSTALL_DIR_PREFIX_HIP_LLVM INSTALL_DIR_PREFIX_HIP_CLANG",
        f"{SDK}/bin/hipcc": "SDK_C_COMPILER_HIPCC SDK_CXX_COMPILER_HIPCC",
        f"-I{SDK}/include": "CFLAGS CPPFLAGS",
        "${JOBS}": "BINFO_BUILD_CPU_COUNT BUILD_CPU_COUNT "
        + " ".join(f"BUILD_CPU_COUNT_{kind}" for kind in ("DEFAULT", "MODERATE", "SAFE", "HALF", "MAX")),
        "amd": "HIP_PLATFORM HIP_PLATFORM_DEFAULT",
        "Release": "CMAKE_BUILD_TYPE_DEFAULT CMAKE_BUILD_TYPE_RELEASE",
        f"{major}{minor:0>2}{patch:0>2}": "ROCM_LIBPATCH_VERSION ROCM_VERSION_STR_ZEROED_NO_DOTS",
    }
    return {name: value for value, names in aliases.items() for name in names.split()} | {
        "PATH": SYSTEM_PATH,
        "LDFLAGS": f"-L{SDK}/lib",
        "LD_LIBRARY_PATH": f"{SDK}/lib",
        "SDK_SRC_ROOT_DIR": _SOURCES,
        "BINFO_APP_BUILD_DIR": "${BUILD_DIR}",
        "SEMICOLON_SEPARATED_GPU_TARGET_LIST_DEFAULT": "${GPU_TARGETS}",
        "COMMA_SEPARATED_GPU_TARGET_LIST_DEFAULT": "${GPU_TARGETS//;/,}",
        "SPACE_SEPARATED_GPU_TARGET_LIST_DEFAULT": "${GPU_TARGETS//;/${IFS:0:1}}",
        "SDK_C_COMPILER_DEFAULT": _CC,
        "SDK_CXX_COMPILER_DEFAULT": _CXX,
        "SDK_C_COMPILER_HIP_CLANG": f"{SDK}/llvm/bin/clang",
        "SDK_CXX_COMPILER_HIP_CLANG": f"{SDK}/llvm/bin/clang++",
        "CMAKE_BUILD_TYPE_DEBUG": "Debug",
        "CMAKE_BUILD_TYPE_RELWITHDEBINFO": "RelWithDebInfo",
        "UPSTREAM_REPO_VERSION_TAG_DEFAULT": f"rocm-{rocm_version}",
        "ROCM_VERSION_STR": rocm_version,
        "ROCM_MAJOR_VERSION": major,
        "ROCM_MINOR_VERSION": minor,
        "ROCM_PATCH_VERSION": patch,
    }


def _read(path: Path, given: dict[str, str], emit: Emit) -> dict[str, list[str]]:
    """The file's settings, with a recipe's folders in place of babs.sh's. What it exports goes before its commands."""
    found = run_bash_file(path, [*(f"BINFO_APP_{key}" for key in _READ), EXPORTED], given, emit)
    values = {key.removeprefix("BINFO_APP_"): lines for key, lines in found.items()}
    exported = (line.partition("=") for line in values.pop(EXPORTED))
    values["exports"] = [
        f"export {name}={double_quoted(value)}"
        for name, _, value in exported
        if given.get(name) != value and not re.fullmatch(r"BINFO_\w+|PWD|OLDPWD|SHLVL|_", name)
    ]
    checkout = re.match(rf"{_SOURCES}/[^/]+|.+", "".join(values["SRC_DIR"]) or f"{_SOURCES}/{''.join(values['NAME'])}")
    assert checkout
    # babs.sh compiles everything with hipcc. Only a project with GPU code should have to wait for that.
    uses_gpu = "GPU_TARGETS" in str(values)
    replacements = {
        re.escape(checkout[0]) + r"(?![\w.+-])": "${SOURCE_DIR}",
        r"/opt/rocm(_sdk_\d+)?(?![\w.-])": SDK,
        re.escape(SDK) + r"/lib64\b": f"{SDK}/lib",
        re.escape(SYSTEM_PATH): "${PATH}",
        _CC: f"{SDK}/bin/hipcc" if uses_gpu else "cc",
        re.escape(_CXX): f"{SDK}/bin/hipcc" if uses_gpu else "c++",
    }
    for pattern, ours in replacements.items():
        values = {key: [re.sub(pattern, ours, line) for line in lines] for key, lines in values.items()}
    return values


def _cmake_options(path: Path, text: str, losses: list[str]) -> tuple[dict[str, str], str]:
    try:
        words = shlex.split(re.sub(r"(^|\s)(-[DGSB])\s+", r"\1\2", text))
    except ValueError as error:
        raise UsageError(Reason.INVALID_FILE, f"{path}: BINFO_APP_CMAKE_CFG: {error}") from error
    options, subdir = {}, ""
    for word in words:
        if option := re.fullmatch(r"-D(\w[\w.+:-]*)=(.*)", word):
            if option[1].partition(":")[0] not in _SET_BY_BABS:
                is_destination = re.search(r"INSTALL\w*(DIR|PREFIX|PATH)", option[1]) and "RPATH" not in option[1]
                options[option[1]] = option[2].replace(SDK, INSTALL_DIR) if is_destination else option[2]
        elif folder := re.fullmatch(r"(?:-S)?\$\{SOURCE_DIR\}(.*)", word):
            subdir = folder[1].strip("/")
        elif word == "-GNinja":
            options["CMAKE_GENERATOR"] = "Ninja"
        else:
            losses.append(f"the CMake argument {word}")
    return options, subdir


def _steps(values: Phases, options: dict[str, str] | None, subdir: str, losses: list[str]) -> dict[str, Any]:
    skipped = {phase for phase, keys in _SKIPS.items() if any(values[key] not in ([], ["0"]) for key in keys)}
    phases = {phase: [] if phase in skipped else values[f"{phase}_CMD_ARRAY"] for phase in _PHASES}
    phases["PRE_CONFIG"] = [*values["exports"], *phases["PRE_CONFIG"]]
    phases = {
        phase: [rewriting.rewrite(command, "INSTALL" in phase, losses) for command in lines]
        for phase, lines in phases.items()
    }
    env = _take_plain_exports(phases["PRE_CONFIG"])
    needs_shell = any(map(SETS_THE_SHELL.match, phases["PRE_CONFIG"])) or not all(
        map(_is_plain, (options or {}).values())
    )
    middle = _PHASES[1:5]
    steps: dict[str, Any]
    if needs_shell or skipped & {"CONFIG", "BUILD", "INSTALL"} or any(phases[phase] for phase in middle):
        steps = {"script": _script(_with_defaults(phases, skipped, options, subdir))}
    else:
        cmake = {name: value for name, value in (options or {}).items() if name != "CMAKE_GENERATOR"}
        steps = {
            "prepare": _joined([phases["PRE_CONFIG"]]),
            "cmake": cmake,
            "finish": _joined([phases["POST_INSTALL"]]),
        }
    return {key: value for key, value in {"env": env or "", **steps}.items() if value != ""}


def _is_plain(text: str) -> bool:
    """Whether it can stand under `cmake` or `env`, where no shell expands it."""
    return set(VARIABLE.findall(text)) <= set(VARIABLES)


def _take_plain_exports(lines: list[str]) -> dict[str, str]:
    env = {}
    for line in list(lines):
        export = re.fullmatch(r"""export (\w+)=(?:"([^"\\]*)"|([^\s"'\\;&|]*))""", line)
        value = (export[2] or export[3] or "") if export else ""
        if export and _is_plain(value) and not re.search(r"`|\$(?!\{)", value):
            env[export[1]] = value
            lines.remove(line)
        elif SETS_THE_SHELL.match(line):
            break  # a later one would overtake it
    return env


def _with_defaults(phases: Phases, skipped: set[str], options: dict[str, str] | None, subdir: str) -> Phases:
    """What babs.sh runs in a phase for which the file has no commands."""
    defaults: Phases = {"BUILD": ["make"], "INSTALL": ["make install"]}
    if options is not None:
        usual = {"CMAKE_BUILD_TYPE": "Release", "CMAKE_INSTALL_PREFIX": INSTALL_DIR, "CMAKE_INSTALL_LIBDIR": "lib"}
        usual["CMAKE_INSTALL_RPATH"] = "$ORIGIN;$ORIGIN/../lib"
        if phases["INSTALL"]:  # its commands may copy programs straight out of the build folder
            usual["CMAKE_BUILD_WITH_INSTALL_RPATH"] = "ON"
        defines = [double_quoted(f"-D{name}={value}") for name, value in (usual | options).items()]
        source = double_quoted(f"${{SOURCE_DIR}}/{subdir}".rstrip("/"))
        defaults["CONFIG"] = [" \\\n  ".join([f"cmake -S {source}", *defines])]
        if "CMAKE_GENERATOR" in options:
            defaults |= {"BUILD": ["ninja"], "INSTALL": ["ninja install"]}
    if any(re.search(r"/configure\b", line) for line in phases["CONFIG"]):
        phases["CONFIG"].append(_NO_BAKED_RUN_PATHS)
    return {phase: lines or ([] if phase in skipped else defaults.get(phase, [])) for phase, lines in phases.items()}


def _script(phases: Phases) -> dict[str, str]:
    """babs.sh runs every phase in one shell, so each step repeats what the earlier ones set there."""
    script, settings = {}, list[str]()
    for step, members in _STEPS.items():
        if text := _joined([phases[phase] for phase in members]):
            script[step] = "\n".join([*settings, text])
        folder = []
        for line in (line for phase in members for line in ['cd "$BUILD_DIR"', *phases[phase]]):
            if line.startswith("cd "):
                folder = [line]
            elif SETS_THE_SHELL.match(line):
                settings += [*folder, line, 'cd "$BUILD_DIR"'] if re.match(r"(source|\.) |.*(\$\(|`)", line) else [line]
    return script


def _joined(phases: list[list[str]]) -> str:
    """Each phase starts in the build folder, and babs.sh's prefix has the usual folders already."""
    text = '\ncd "$BUILD_DIR"\n'.join("\n".join(lines) for lines in phases if lines)
    return f"{_MAKE_FOLDERS}\n{text}" if re.search(rf"(?<![=\w]){re.escape(INSTALL_DIR)}", text) else text


def _patches_beside(path: Path, name: str) -> list[Path]:
    folders = [folder for root in path.parents[:3] for folder in sorted(root.glob(f"patches/rocm-*/{name}"))[-1:]]
    return sorted(folders[0].glob("*.patch")) if folders else []


def _unknown_variables(text: str, given: dict[str, str]) -> list[str]:
    text = re.sub(r"(?m)^\s*#.*", "", text)
    assigned = set(re.findall(r"(?m)^\s*(?:export\s+|\"\s*(?:export\s+)?)?([A-Za-z_]\w*)\+?=", text))
    read = set(re.findall(r"(?<!\\)\$\{?([A-Z]\w*)", text))
    settings = {name for name in assigned - read - given.keys() if name.startswith("BINFO_")}
    ignored = [name for name in sorted(settings) if name.removeprefix("BINFO_APP_") not in _READ]
    return [
        *(f"the setting {name}" for name in ignored if not re.fullmatch(_WITHOUT_EFFECT, name)),
        *(f"${name}, which was empty" for name in sorted(read - assigned - given.keys())),
    ]


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
