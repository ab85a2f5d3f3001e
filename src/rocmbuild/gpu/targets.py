"""The gfx targets that babs can build for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rocmbuild.errors import nearest
from rocmbuild.yamlfile import read_data


@dataclass(frozen=True)
class Target:
    name: str
    family: str
    products: str
    gc_versions: list[str]
    pci_ids: list[str]
    integrated: bool
    features: list[str]


@cache
def known_targets() -> dict[str, Target]:
    return {
        name: Target(
            name,
            family,
            facts["products"],
            facts.get("gc", "").split(),
            facts.get("pci", "").split(),
            "integrated" in facts,
            facts.get("features", "").split(),
        )
        for family, members in read_data(Path(__file__).with_name("targets.yaml")).items()
        for name, facts in members.items()
    }


def processor(target: str) -> str:
    """`gfx90a` of `gfx90a:xnack-`."""
    return target.partition(":")[0]


def parse_targets(texts: Iterable[str]) -> list[str]:
    """Sorted target ids, from names in any case with any separator. Raises ValueError."""
    targets = sorted({_parse(word) for text in texts for word in re.findall(r"[^\s,;]+", text.lower())})
    for target in targets:
        if target != processor(target) and processor(target) in targets:
            raise ValueError(f"{processor(target)} already covers {target}; name only one of them")
    return targets


def _parse(word: str) -> str:
    name, *features = word.split(":")
    name = f"gfx{name}" if f"gfx{name}" in known_targets() else name
    if name not in known_targets():
        menu = "`babs configure` lists them all by product name."
        raise ValueError(f"unknown target '{name}'. {nearest(name, known_targets())} {menu}")
    for feature in features:
        if not re.fullmatch(r"(sramecc|xnack)[+-]", feature):
            raise ValueError(f"unknown feature '{feature}' in {word}; write it like gfx90a:sramecc+:xnack-")
        if feature[:-1] not in known_targets()[name].features:
            raise ValueError(f"{name} has no feature '{feature[:-1]}'; leave it out of {word}")
    return ":".join([name, *sorted(features)])


def version_of(name: str) -> tuple[int, int, int]:
    """(9, 0, 10) of `gfx90a`."""
    digits = processor(name).removeprefix("gfx")
    return int(digits[:-2]), int(digits[-2], 16), int(digits[-1], 16)


def name_of(major: int, minor: int, stepping: int) -> str:
    return f"gfx{major}{minor:x}{stepping:x}"


_GENERIC = {
    "gfx9-generic": r"gfx90[02469c]",
    "gfx9-4-generic": r"gfx942|gfx950",
    "gfx10-1-generic": r"gfx101.",
    "gfx10-3-generic": r"gfx103.",
    "gfx11-generic": r"gfx11[05].",
    "gfx12-generic": r"gfx120.",
}


def serves(code: str, target: str) -> bool:
    """Whether code built for the id `code` runs on `target`. A feature that either leaves out means "any"."""
    name, *features = code.split(":")
    opposed = {feature[:-1] + "+-"[feature.endswith("+")] for feature in features} & set(target.split(":"))
    return not opposed and bool(re.fullmatch(_GENERIC.get(name, re.escape(name)), processor(target)))
