"""The events by which a build reports its progress to the display."""

from collections.abc import Callable
from dataclasses import dataclass

from rocmbuild.errors import BabsError


@dataclass(frozen=True)
class Started:
    recipe: str
    phase: str


@dataclass(frozen=True)
class Progressed:
    recipe: str
    done: int
    total: int


@dataclass(frozen=True)
class Finished:
    recipe: str
    outcome: str


@dataclass(frozen=True)
class Failed:
    recipe: str
    error: BabsError


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Expected:
    """How long a recipe is likely to take from an empty build folder; 0 once it has its artifact."""

    recipe: str
    seconds: float


@dataclass(frozen=True)
class Sampled:
    cpu_seconds: float  # since babs started, the processes that have ended included
    memory: int


Event = Started | Progressed | Finished | Failed | Notice | Expected | Sampled
Emit = Callable[[Event], None]
