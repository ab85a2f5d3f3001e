"""A build's key: the hash of its spec, its toolchain, babs's own tools, its dependencies' outputs and its source.

The same inputs tell `babs why` what changed, so the two cannot disagree.
"""

import platform
from collections.abc import Mapping

from rocmbuild.build.fixed_inputs import environment_hash, tool_versions
from rocmbuild.host import machine
from rocmbuild.host.tools import Toolchain
from rocmbuild.model.node import Node
from rocmbuild.records import digest
from rocmbuild.store.artifacts import Result
from rocmbuild.store.tree import Tree

# Raise it when a change to this package changes what an unchanged spec builds, in a way that fixed_inputs.py misses.
REVISION = "6"

Inputs = dict[str, str]

_HASHED = "#"
_SWITCH_VALUES = ("ON", "OFF", "TRUE", "FALSE")


def inputs_of(node: Node, toolchain: Toolchain, results: Mapping[str, Result]) -> Inputs:
    """Returns every input of the key but the source. A dependency that is not in `results` is left out."""
    inputs = {
        "builder": REVISION,
        "build environment": _HASHED + environment_hash(),
        **tool_versions(),
        "host": f"{machine.distribution()} {platform.machine()}",
        "host compiler": toolchain.compiler.identity,
        "python": toolchain.python.abi if toolchain.python and node.spec.uses_python else "",
    }
    for field, value in vars(node.spec).items():
        label = field.replace("_", " ")
        if isinstance(value, dict):
            # People put tokens in these, and the inputs are stored and shown.
            kind = label.removesuffix("es" if label.endswith("ches") else "s")
            inputs |= {f"{kind} {name}": _conceal(text) for name, text in value.items()}
        else:
            inputs[label] = " ".join(value) if isinstance(value, list) else str(value)
    for name in node.dependencies:
        if result := results.get(name):
            inputs[f"dependency {name}"] = _HASHED + (result.interface if name in node.linked else result.artifact)
    return inputs


def _conceal(text: str) -> str:
    return text if text in _SWITCH_VALUES else _HASHED + digest(text)


def key_of(configure_key: str, source_id: str) -> str:
    """`configure_key` is the digest of the inputs."""
    return digest([configure_key, source_id])


def with_files(inputs: Inputs, files: Tree) -> Inputs:
    return inputs | {f"file {path}": _HASHED + entry for path, entry in files.items()}


def differences(old: Inputs, new: Inputs) -> list[str]:
    if old.get("builder") != new["builder"]:
        return ["another version of babs built it"]
    changed = (name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
    return [_describe(name, old, new) for name in sorted(changed, key=lambda name: (name.startswith("file "), name))]


def _describe(name: str, old: Inputs, new: Inputs) -> str:
    is_shown = not any(inputs.get(name, "").startswith(_HASHED) for inputs in (old, new))
    if name not in new:
        return f"{name} was removed"
    if name not in old:
        return f"{name} is new: {new[name]}" if is_shown else f"{name} is new"
    return f"{name} changed: {old[name] or 'none'} -> {new[name] or 'none'}" if is_shown else f"{name} changed"
