"""A key's inputs. The hash and `babs why` both read this one list, so they cannot disagree."""

import platform

from rocmbuild.build.job import Job
from rocmbuild.build.steps import REVISIONS
from rocmbuild.build.wheels import requirements
from rocmbuild.host import machine
from rocmbuild.records import digest

Inputs = dict[str, str]

_SOURCE, _FILE, _DEPENDENCY, _SCRIPT = "source", "file ", "dependency ", "script "


def inputs_of(job: Job) -> Inputs:
    recipe = job.recipe
    kind = next(kind for kind in REVISIONS if getattr(recipe, kind) is not None)
    scripts = {
        "prepare": recipe.prepare,
        "finish": recipe.finish,
        "build": recipe.python.build if recipe.python else "",
        **(recipe.script.model_dump() if recipe.script else {}),
    }
    inputs = {
        "builder": f"{kind} {REVISIONS[kind]}",
        "host": f"{machine.distribution()} {platform.machine()}",
        "host compiler": job.compiler.identity,
        "compiler": "sdk" if job.uses_sdk_compiler else "",
        "python": job.python.abi if job.python else "",
        "requirements": " ".join(requirements(recipe)),
        "release": job.rocm_version,
        "targets": " ".join(job.targets),
        "subdir": recipe.source.subdir if recipe.source else "",
        "network": "on" if recipe.network else "",
        **{f"{_SCRIPT}{step}": text.strip() for step, text in scripts.items()},
    }
    return {
        **{name: value for name, value in inputs.items() if value},
        **{f"option {name}": value for name, value in (recipe.cmake or {}).items()},
        **{f"variable {name}": value for name, value in recipe.env.items()},
        **{
            f"{_DEPENDENCY}{name}": artifact.id if name in job.in_full else artifact.interface
            for name, artifact in job.dependencies.items()
        },
        _SOURCE: job.sources.id,
    }


def inputs_by_file(job: Job) -> Inputs:
    """The same inputs, with each file of the source in place of their hash."""
    inputs = {name: value for name, value in inputs_of(job).items() if name != _SOURCE}
    return inputs | {f"{_FILE}{path}": entry for path, entry in job.sources.files.items()}


def key_of(inputs: Inputs) -> str:
    return digest(inputs)


def configure_key(inputs: Inputs) -> str:
    """Stands for the inputs that a kept build folder cannot follow."""
    return digest({name: value for name, value in inputs.items() if not name.startswith((_SOURCE, _DEPENDENCY))})


def differences(old: Inputs, new: Inputs) -> list[str]:
    changed = (name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
    return [_describe(name, old, new) for name in sorted(changed, key=lambda name: (name.startswith(_FILE), name))]


def _describe(name: str, old: Inputs, new: Inputs) -> str:
    is_opaque = name.startswith((_FILE, _DEPENDENCY, _SCRIPT))
    if name not in new:
        return f"{name} was removed"
    if name not in old:
        return f"{name} is new" + ("" if is_opaque else f": {new[name]}")
    return f"{name} changed" + ("" if is_opaque else f": {old[name]} -> {new[name]}")
