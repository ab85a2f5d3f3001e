"""What people type for a GPU, and what is suggested for a slip."""

import pytest

from rocmbuild.errors import closest
from rocmbuild.gpu import detect
from rocmbuild.gpu.names import parse_targets
from rocmbuild.gpu.targets import known_targets


@pytest.mark.parametrize(
    ("typed", "targets"),
    [
        ("RX 6700 XT", "gfx1031"),
        ("rx6700xt", "gfx1031"),
        ("6750xt", "gfx1031"),
        ("Sapphire PULSE AMD Radeon™ RX 6700 XT 12GB Gaming OC", "gfx1031"),
        ("RX 6800", "gfx1030"),
        ("RX 6800M", "gfx1031"),
        ("rx-6800s", "gfx1032"),
        ("RX 6500 XT", "gfx1034"),
        ("780M", "gfx1103"),
        ("AMD Radeon(TM) 860M Graphics", "gfx1152"),
        ("AMD Radeon PRO W7900", "gfx1100"),
        ("Radeon AI PRO R9700", "gfx1201"),
        ("Radeon Pro 5600M", "gfx1011"),
        ("RX 5600M", "gfx1010"),
        ("Radeon VII", "gfx906"),
        ("RX Vega 64", "gfx900"),
        ("Instinct MI300X", "gfx942"),
        ("Ryzen 7 5700G", "gfx90c"),
        ("7840U", "gfx1103"),
        ("AMD Ryzen AI Max+ 395", "gfx1151"),
        ("steam deck", "gfx1033"),
        ("RX 580, 780M;GFX1100 1030", "gfx1030 gfx1100 gfx1103 gfx803"),
        ("gfx90a:xnack- 680M", "gfx1035 gfx90a:xnack-"),
    ],
)
def test_a_gpu_by_its_name(typed, targets):
    assert parse_targets([typed]) == targets.split()


def test_every_product_names_its_own_target():
    for name, target in known_targets().items():
        for product in set(target.all_products) - {"Vega 6", "Vega 8"}:
            assert parse_targets([product]) == [name], product


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("gfx940", "gave way to gfx942"),
        ("gfx904", "cannot build for gfx904"),
        ("gfx1104", "cannot build for gfx1104"),
        ("gfx110X", "gfx1100, gfx1101, gfx1102, gfx1103."),
        ("gfx10-3-generic", "gfx1030, gfx1031"),
        ("Vega 8", "may be gfx902"),
        ("RX", "in quotes"),
        *((name, "unknown target") for name in ("Ryzen 5 7600", "GTX 580", "Radeon HD 7900", "RX 6710 XT", "RTX 4090")),
    ],
)
def test_what_is_no_target_gets_no_other_gpu_suggested(typed, words):
    with pytest.raises(ValueError) as refusal:
        parse_targets([typed])
    assert words in str(refusal.value) and "Did you mean" not in str(refusal.value)


def test_native_is_the_detected_gpus(monkeypatch):
    monkeypatch.setattr(detect, "detected_targets", lambda: ["gfx1036", "gfx1100"])
    assert parse_targets(["native", "780M"]) == ["gfx1036", "gfx1100", "gfx1103"]
    monkeypatch.setattr(detect, "detected_targets", list)
    with pytest.raises(ValueError, match="no AMD GPU was detected"):
        parse_targets(["native"])


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("bsae", "base"),
        ("tpo", "top"),
        ("rocblsa", "rocBLAS"),
        ("torch", "pytorch"),
        ("dep", "depends"),
        ("lisy", "list"),
    ]
    + [(word, None) for word in ("opencl", "test", "roc", "cuda")],
)
def test_a_suggestion_is_near_or_absent(word, meant):
    assert (
        closest(word, ["base", "top", "rocBLAS", "rocFFT", "pytorch", "depends", "list", "MIOpen", "--reset"]) == meant
    )
