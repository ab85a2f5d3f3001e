"""Turns what people type into gfx targets: a target id, a product as on its box, or `native`."""

import re
from collections.abc import Iterable

from rocmbuild.errors import closest
from rocmbuild.gpu.targets import known_targets, processor

_MENU = "`babs configure` lists the GPUs by name."
_REPLACED = {"gfx940": "gfx942", "gfx941": "gfx942"}
_FILLER_WORDS = re.compile(
    r"\((tm|r)\)|\b(amd|radeon|instinct|graphics|series|gpu|apu|ai|\d+ ?gb)\b|\brx(?![a-z])|\bpro(?= ?[wvr] ?\d)"
)


def parse_targets(texts: Iterable[str]) -> list[str]:
    """Sorted target ids, from names in any case with any separator. Raises ValueError."""
    phrases = (phrase for text in texts for phrase in re.split(r"[,;\n]", text.lower()))
    targets = sorted({target for phrase in phrases for target in _parse_phrase(phrase)})
    for target in targets:
        if target != processor(target) and processor(target) in targets:
            raise ValueError(f"{processor(target)} already covers {target}; name only one of them")
    return targets


def product_key(name: str) -> str:
    """Normalises a product: both "Sapphire Pulse AMD Radeon RX 6700 XT 12GB" and "6700XT" give `6700xt`."""
    name = re.sub(r"[-_]", " ", name.lower())
    if card := re.search(r"\brx ?(vega ?\d+|\d{3,4})( ?(xtx|xt|gre|m|s|x)(?![a-z]))*(?![a-z\d])", name):
        name = card[0]
    name = _FILLER_WORDS.sub(" ", name)
    # A Ryzen 7600 is no RX 7600, so only a model with letters after its number can go without the word.
    name = re.sub(r"ryzen(\s|[3579]\b|pro\b|max\b|hx\b|\+)*", "ryzen", name)
    return re.sub(r"ryzen(?=\d+[a-z])|[^a-z\d]", "", name)


def _parse_phrase(phrase: str) -> list[str]:
    """Spaces separate target ids, but not the words of a product."""
    words = phrase.split()
    ids = [word for word in words if word.startswith("gfx") or f"gfx{processor(word)}" in known_targets()]
    product = " ".join(word for word in words if word not in ids and word != "native")
    return [
        *map(_parse_id, ids),
        *(_detected() if "native" in words else []),
        *([_parse_product(product)] if product else []),
    ]


def _detected() -> list[str]:
    from rocmbuild.gpu.detect import detected_targets  # slow to import, and rarely needed here

    if not (targets := detected_targets()):
        raise ValueError(f"`native` means this host's GPUs, and no AMD GPU was detected. {_MENU}")
    return targets


def _parse_id(word: str) -> str:
    name, *features = word.split(":")
    name = name if name.startswith("gfx") else f"gfx{name}"
    if name not in known_targets():
        raise ValueError(_about_unknown_id(name))
    for feature in features:
        if not re.fullmatch(r"(sramecc|xnack)[+-]", feature):
            raise ValueError(f"unknown feature '{feature}' in {word}; write it like gfx90a:sramecc+:xnack-")
        if feature[:-1] not in known_targets()[name].features:
            raise ValueError(f"{name} has no feature '{feature[:-1]}'; leave it out of {word}")
    return ":".join([name, *sorted(features)])


def _about_unknown_id(name: str) -> str:
    if name in _REPLACED:
        return f"{name} gave way to {_REPLACED[name]}, and is gone from the compiler. Name {_REPLACED[name]} instead."
    if re.fullmatch(r"gfx([6-9]|1[0-3])\d[\da-f]", name):  # well formed, and so no typing slip
        return f"this release cannot build for {name}. {_MENU}"
    family = re.sub(r"x.*|-generic|-", "", name.removeprefix("gfx"))
    if members := [target for target in known_targets() if family and target.startswith(f"gfx{family}")]:
        return f"'{name}' is not one target. Name those that you need of {', '.join(members)}."
    return _unknown(name, closest(name, known_targets()))


def _parse_product(typed: str) -> str:
    key = product_key(typed)
    matches = [name for name, target in known_targets().items() if key in map(product_key, target.all_products)]
    if len(matches) > 1:
        choices = " or ".join(f"{name} ({known_targets()[name].products})" for name in matches)
        raise ValueError(f"'{typed}' may be {choices}. Name one.")
    if not key:
        raise ValueError(f"'{typed}' is only part of a name. Put all of it in quotes, like --gfx \"RX 6700 XT\".")
    if not matches:
        # A model number that is one digit off is another GPU, so none is offered.
        raise ValueError(_unknown(typed, closest(typed, [*known_targets(), "native"])))
    return matches[0]


def _unknown(typed: str, suggestion: str | None) -> str:
    return f"unknown target '{typed}'. " + (f"Did you mean '{suggestion}'? " if suggestion else "") + _MENU
