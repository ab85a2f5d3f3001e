"""The time that a build has left: the recipes' costs, scaled by the pace seen so far."""

from collections.abc import Mapping

_SETTLING_SECONDS = 20  # before that, the pace says little
_TRUST_SECONDS = 60  # the costs count as much as this long a look at the pace


class Pace:
    def __init__(self) -> None:
        self._expected: dict[str, float] = {}
        self._started: set[str] = set()
        self._finished_work = 0.0  # in expected seconds
        self._since: float | None = None

    def expect(self, name: str, seconds: float) -> None:
        """Sets a recipe's expected time; 0 means done. That counts towards the pace only if it was compiled here."""
        if not seconds and name in self._started:
            self._finished_work += self._expected.get(name, 0)
        self._expected[name] = seconds

    def start(self, name: str, now: float) -> None:
        self._started.add(name)
        self._since = now if self._since is None else self._since

    def expected(self, name: str) -> float:
        return self._expected.get(name, 0)

    def seconds_left(self, fractions_done: Mapping[str, float], now: float) -> float:
        running_work = sum(self.expected(name) * fraction for name, fraction in fractions_done.items())
        left = sum(dict(self._expected).values()) - running_work
        elapsed = 0 if self._since is None else now - self._since
        if elapsed < _SETTLING_SECONDS:
            return left
        return left * (elapsed + _TRUST_SECONDS) / (self._finished_work + running_work + _TRUST_SECONDS)
