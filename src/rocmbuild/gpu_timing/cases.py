"""Which GPUs run which models."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.gpu import emulator

MODES = ["training", "inference"]
_ADDED = {
    "minimal": ["resnet18", "densenet121", "vgg11", "mobilenet_v2", "mobilenet_v3_small"],
    "medium": ["resnet34", "resnet50", "resnet101", "densenet169", "vgg16", "mobilenet_v3_large"],
    "full": ["resnet152", "resnext101_32x8d", "wide_resnet101_2", "densenet161", "densenet201", "vgg19_bn"],
}
MODEL_SETS = dict(zip(_ADDED, accumulate(_ADDED.values()), strict=True))
# The GB from which a GPU runs the medium set and the full one. An 8 GB card reports a little under 8.
_THRESHOLDS = {"half": (3, 9), "float": (5, 11), "double": (7, 19)}
PRECISIONS = list(_THRESHOLDS)


@dataclass(frozen=True)
class Gpu:
    index: int
    name: str
    target: str
    memory: int
    built: bool  # whether this torch holds code for it


@dataclass(frozen=True)
class Case:
    gpus: tuple[Gpu, ...]  # none on the CPU
    precision: str
    mode: str
    model: str


def model_set(gpus: tuple[Gpu, ...], precision: str) -> str:
    gigabytes = min((gpu.memory for gpu in gpus), default=0) / 2**30
    return list(MODEL_SETS)[sum(gigabytes >= threshold for threshold in _THRESHOLDS[precision])]


def refuse_emulation(gpus: Iterable[Gpu] = ()) -> None:
    """Refuses to time an emulated GPU. Its name gives it away if the timed Python started the emulator itself."""
    if emulator.is_active() or any("emulated" in gpu.name.lower() for gpu in gpus):
        advice = "Its speed says nothing of the card's. Run on a real GPU, or with `--device cpu`."
        raise BabsError(Reason.NO_GPU, "an emulated GPU cannot be timed", advice)


def groups_of(gpus: list[Gpu], chosen: int | None) -> list[tuple[Gpu, ...]]:
    """Returns the groups to time: each GPU alone, and then identical GPUs together."""
    refuse_emulation(gpus)
    if chosen is not None and gpus and chosen not in [gpu.index for gpu in gpus]:
        listed = ", ".join(f"{gpu.index} ({gpu.name})" for gpu in gpus)
        raise UsageError(Reason.NO_GPU, f"there is no GPU {chosen}", f"Choose from: {listed}.")
    usable = [gpu for gpu in gpus if gpu.built and chosen in (None, gpu.index)]
    if not usable:
        raise BabsError(
            Reason.NO_GPU, "torch finds no usable GPU", "`babs doctor` says why. `--device cpu` needs none."
        )
    alike: dict[tuple[str, str, int], list[Gpu]] = {}
    for gpu in usable:
        alike.setdefault((gpu.name, gpu.target, round(gpu.memory / 2**30)), []).append(gpu)
    return [(gpu,) for gpu in usable] + [tuple(group) for group in alike.values() if len(group) > 1]


def cases(groups: list[tuple[Gpu, ...]], precisions: list[str], modes: list[str], models: list[str]) -> Iterator[Case]:
    """`models` holds models and sets; without any, the set follows each GPU's memory."""
    for gpus in groups:
        for precision in precisions:
            names = [each for name in models or [model_set(gpus, precision)] for each in MODEL_SETS.get(name, [name])]
            yield from (Case(gpus, precision, mode, model) for mode in modes for model in dict.fromkeys(names))
