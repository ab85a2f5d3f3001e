"""Shows events. On a terminal the running recipes stay at the bottom, and finished ones scroll away."""

import sys
import threading
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocmbuild.display.pace import Pace
from rocmbuild.display.screen import duration, error_text, fitted, say
from rocmbuild.events import Event, Expected, Failed, Finished, Notice, Progressed, Started

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_SECONDS_BETWEEN_PLAIN_LINES = 60
_COMPILING = ("configure", "build", "install")


@dataclass
class _Running:
    since: float
    shown: float
    phase: str = ""
    phase_since: float = 0
    done: int = 0
    total: int = 0


class Progress:
    def __init__(self) -> None:
        self._running: dict[str, _Running] = {}
        self._pace = Pace()
        self._noticed: set[str] = set()
        self._live: Live | None = None
        self._lock = threading.Lock()

    def __call__(self, event: Event) -> None:
        with self._lock:
            self._handle(event, time.monotonic())
            if not self._running:
                self.close()

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _handle(self, event: Event, now: float) -> None:
        match event:
            case Expected(name, seconds):
                self._pace.expect(name, seconds)
            case Started(name, phase):
                row = self._running.setdefault(name, _Running(now, now))
                if phase in _COMPILING:
                    self._pace.start(name, now)
                if sys.stdout.isatty():
                    self._go_live()
                elif phase not in (row.phase, "prepare", "wait"):
                    self._print(f"{name}: {phase}")
                row.phase, row.total, row.shown = phase, 0, now
                row.phase_since = now
            case Progressed(name, done, total) if name in self._running:
                row = self._running[name]
                row.done, row.total = done, total
                if not self._live and now - row.shown > _SECONDS_BETWEEN_PLAIN_LINES:
                    row.shown = now
                    self._print(f"{name}: {row.phase} {done}/{total}{self._time_left(', ')}")
            case Finished(name, outcome):
                ended = self._running.pop(name, None)
                if outcome and (ended or outcome != "stopped"):
                    self._print(f"{name}: {outcome}" + (f" ({duration(now - ended.since)})" if ended else ""), "green")
            case Failed(name, error):
                self._running.pop(name, None)
                self._print(error_text(error, name), "red", is_aside=True)
            case Notice(text) if text not in self._noticed:
                self._noticed.add(text)
                self._print(f"note: {text}", "yellow", is_aside=True)

    def _time_left(self, lead: str = "") -> str:
        now = time.monotonic()
        done = {name: self._fraction_done(name, row, now) for name, row in dict(self._running).items()}
        seconds = self._pace.seconds_left(done, now)
        return f"{lead}about {duration(seconds)} left" if seconds >= 1 else ""

    def _fraction_done(self, name: str, row: _Running, now: float) -> float:
        if row.phase != "build":
            return 1 if row.phase == "install" else 0
        if row.total:
            return row.done / row.total
        return min(0.9, (now - row.phase_since) / max(1, self._pace.expected(name)))  # it counts no steps

    def _print(self, text: str, colour: str = "", is_aside: bool = False) -> None:
        if self._live and (sys.stderr.isatty() or not is_aside):
            from rich.text import Text

            self._live.console.print(Text(fitted(text, sys.stdout), colour), soft_wrap=True)
        else:
            say(text, sys.stderr if is_aside else sys.stdout)

    def _go_live(self) -> None:
        from rich.live import Live

        if not self._live:
            self._live = Live(get_renderable=self._table, transient=True, redirect_stdout=False, redirect_stderr=False)
            self._live.start()

    def _table(self) -> "Table":
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        table = Table.grid(padding=(0, 2))
        for name, row in list(self._running.items()):
            table.add_row(
                Text(name, "bold"),
                row.phase,
                ProgressBar(row.total or None, row.done, width=24),
                f"{row.done}/{row.total}" if row.total else "",
                duration(time.monotonic() - row.since),
            )
        table.caption = self._time_left()
        return table
