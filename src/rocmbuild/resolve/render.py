"""A recipe's keys as the scripts and options that are executed."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

from rocmbuild.model.node import Checks, RenderedTest, Spec
from rocmbuild.model.recipe import PLACEHOLDER_PREFIX, RUN_PATHS, Check, ReadyWheel, Recipe, Test, switch_of

_SETUPTOOLS = "setuptools==80.9.0"
_DESTDIR = f"${{INSTALL_DIR%{PLACEHOLDER_PREFIX}}}"


def render_spec(
    recipe: Recipe, *, release: str, targets: list[str], optional: dict[str, bool], has_sdk_compiler: bool
) -> Spec:
    subdir = recipe.source.subdir if recipe.source else "."
    sdk_compiler = recipe.compiler == "sdk" if recipe.compiler else recipe.gpu and has_sdk_compiler
    build_wheels = recipe.build_requires or ([_SETUPTOOLS] if recipe.python else [])
    steps = _steps(recipe, project=f'"$SOURCE_DIR"/{shlex.quote(subdir)}')
    scripts = {"prepare": recipe.prepare, **steps, "finish": recipe.finish}
    return Spec(
        build_system=recipe.build_system,
        scripts={step: script.strip() for step, script in scripts.items() if script},
        options={} if recipe.cmake is None else _cmake_defaults(recipe, sdk_compiler) | recipe.cmake,
        variables=recipe.env,
        switches={switch_of(name): "ON" if is_there else "OFF" for name, is_there in optional.items()},
        compile_rules=json.dumps([rule.model_dump() for rule in recipe.compile]),
        release=release,
        targets=targets,
        subdir=subdir,
        sdk_compiler=sdk_compiler,
        network=recipe.network,
        build_wheels=build_wheels,
        run_wheels=recipe.python.requires if recipe.python else [],
        must_install=bool(recipe.source and steps.get("install")),
    )


def _steps(recipe: Recipe, project: str) -> dict[str, str]:
    if recipe.script:
        return recipe.script.model_dump()
    if isinstance(recipe.python, ReadyWheel):
        return {"wheel": "true"}
    if recipe.python and recipe.python.wheel_folder:
        wheels = f"{shlex.quote(recipe.python.wheel_folder)}/*.whl"
        return {"build": recipe.python.build, "wheel": f'install -Dt "{_DESTDIR}/wheel" -- {wheels}'}
    if recipe.python:
        return {"build": recipe.python.build, "wheel": f"build-wheel {project}"}
    return {
        # A kept cache would keep old defaults and search results. The objects stay, and ninja reuses them.
        "configure": f'rm -f CMakeCache.txt\ncmake -G Ninja -S {project} -B . -Wno-dev --no-warn-unused-cli "$@"',
        "build": "ninja",
        "install": f'DESTDIR="{_DESTDIR}" cmake --install .',
    }


def _cmake_defaults(recipe: Recipe, sdk_compiler: bool) -> dict[str, str]:
    options = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_INSTALL_PREFIX": "${INSTALL_DIR}",
        "CMAKE_INSTALL_LIBDIR": "lib",
        "CMAKE_INSTALL_RPATH": ";".join(RUN_PATHS),
        "CMAKE_INSTALL_RPATH_USE_LINK_PATH": "OFF",
        "ROCM_PATH": "${ROCM_PATH}",
    }
    if recipe.gpu:
        options |= dict.fromkeys(["GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"], "${GPU_TARGETS}")
    if sdk_compiler:
        options["CMAKE_HIP_COMPILER"] = "${ROCM_PATH}/llvm/bin/clang++"
    if recipe.build_requires:
        options |= dict.fromkeys(["Python_EXECUTABLE", "Python3_EXECUTABLE"], "${BUILD_DIR}/../venv/bin/python")
    return options


def render_checks(recipe: Recipe, preamble: str = "") -> Checks:
    return Checks([(check.title, preamble + _check_script(check)) for check in recipe.checks], recipe.kernels)


def render_test(
    test: Test, spec: Spec, folder: Path, preamble: str, is_published: bool, can_build: bool
) -> RenderedTest:
    """`spec` is the recipe's own, and `folder` holds its file."""
    script, variant = preamble + _check_script(test), None
    if (test.cmake or test.env) and can_build:
        variant = replace(spec, options=spec.options | test.cmake, variables=spec.variables | test.env)
    elif test.cmake or test.env:
        script = "echo 'it needs a build from source, and the recipe is taken ready-made'; exit 77"
    return RenderedTest(
        script=script,
        is_published=is_published,
        files=[folder / path for path in test.files],
        wheels=test.requires,
        gpus=test.gpus if test.gpu else 0,
        network=test.network,
        seconds=test.minutes * 60,
        variant=variant,
    )


def _check_script(check: Check) -> str:
    if not check.program:
        return check.script
    text = f"printf %s {shlex.quote(check.program)}"
    if check.python:  # without LD_LIBRARY_PATH, so that the wheel's own run paths are checked
        return f"{text} | env -u LD_LIBRARY_PATH python3 -"
    if check.cmake_package:
        targets = f"GPU_TARGETS={shlex.quote(';'.join(check.targets))} " if check.targets else ""
        return f"{text} | {targets}cmake-check {shlex.join([check.cmake_package, *check.link])}"
    compiler, file = ("cc", "check.c") if check.c else ("c++", "check.cpp")
    libraries = shlex.join(f"-l{name}" for name in check.link)
    return f'{text} >{file}\n{compiler} {file} -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" {libraries}\n./a.out'
