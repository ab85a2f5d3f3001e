"""The gfx targets that babs can build for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rocmbuild.yamlfile import read_data


@dataclass(frozen=True)
class Target:
    family: str
    products: str
    gc_versions: list[str]
    pci_ids: list[str]
    integrated: bool
    features: list[str]
    all_products: list[str]
    warning: str


@cache
def known_targets() -> dict[str, Target]:
    return {
        name: Target(
            family,
            facts["products"],
            facts.get("gc", "").split(),
            facts.get("pci", "").split(),
            "integrated" in facts,
            facts.get("features", "").split(),
            [*facts["products"].split(", "), *facts.get("also", [])],
            facts.get("warning", ""),
        )
        for family, members in read_data(Path(__file__).with_name("targets.yaml")).items()
        for name, facts in members.items()
    }


def target_warnings(targets: Iterable[str]) -> list[str]:
    """Returns a warning for each of these targets that is known to be unreliable."""
    chosen = set(map(processor, targets))
    return [
        f"{name} ({target.products}) is unreliable. {target.warning}"
        for name, target in known_targets().items()
        if name in chosen and target.warning
    ]


def processor(target: str) -> str:
    """Drops a target's features: `gfx90a:xnack-` becomes `gfx90a`."""
    return target.partition(":")[0]


def family_of(target: str) -> str:
    """Returns the target's generation, such as `RDNA 2`. A target that babs does not know is one of its own."""
    known = known_targets().get(processor(target))
    return known.family if known else processor(target)


def version_of(name: str) -> tuple[int, int, int]:
    """Returns the major, minor and stepping: (9, 0, 10) for `gfx90a`."""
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
