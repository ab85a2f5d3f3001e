"""Where a build's time went, as one SVG file: each recipe's phases, the critical path, cores and memory."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import pairwise

from rocmbuild.display.screen import duration, size
from rocmbuild.events import Event, Failed, Finished, Sampled, Started

_COLOURS = {"fetch": "#999999", "configure": "#e69f00", "build": "#0072b2", "install": "#009e73", "check": "#cc79a7"}
_SHOWN_AS = {"fetch again": "fetch", "checkout": "fetch", "patch": "fetch", "prepare": "configure"}
_LEFT, _WIDTH, _ROW, _CHART = 150, 850, 20, 70
_MOST_SAMPLES = 2 * _WIDTH


@dataclass
class _Span:
    phase: str
    start: float
    end: float | None = None


class Timeline:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._spans: dict[str, list[_Span]] = {}
        self._samples: list[tuple[float, Sampled]] = []

    def __call__(self, event: Event) -> None:
        now = time.monotonic() - self._start
        if isinstance(event, Sampled):
            self._sample(now, event)
        elif isinstance(event, Started | Finished | Failed):
            spans = self._spans.setdefault(event.recipe, [])
            if spans and spans[-1].end is None:
                spans[-1].end = now
            if isinstance(event, Started) and (phase := _SHOWN_AS.get(event.phase, event.phase)) in _COLOURS:
                spans.append(_Span(phase, now))

    def _sample(self, now: float, sample: Sampled) -> None:
        self._samples.append((now, sample))
        if len(self._samples) > 2 * _MOST_SAMPLES:  # a night's build stays small, and keeps its peaks
            pairs = zip(self._samples[::2], self._samples[1::2], strict=False)
            self._samples = [(at, Sampled(b.cpu_seconds, max(a.memory, b.memory))) for (_, a), (at, b) in pairs]

    def critical_path(self, dependencies: Callable[[str], list[str]]) -> list[str]:
        """Returns the chain that ends with the last recipe built, following the dependency that finished last."""
        built = {
            name: max(ends)
            for name, spans in self._spans.items()
            if (ends := [span.end or 0 for span in spans if span.phase not in ("fetch", "check")])
        }
        path, candidates = [], list(built)
        while candidates:
            path.append(max(candidates, key=built.__getitem__))
            candidates = [name for name in dependencies(path[-1]) if name in built]
        return path[::-1]

    def as_svg(self, dependencies: Callable[[str], list[str]], cores: int) -> str:
        total, path = time.monotonic() - self._start, self.critical_path(dependencies)
        rows = sorted((item for item in self._spans.items() if item[1]), key=lambda item: item[1][-1].start)
        pairs = pairwise(self._samples)
        busy = [(at, max(0, b.cpu_seconds - a.cpu_seconds) / (at - before)) for (before, a), (at, b) in pairs]
        memory = [(at, float(sample.memory)) for at, sample in self._samples]
        used = self._samples[-1][1].cpu_seconds / total if self._samples else 0
        peak = max((value for _, value in memory), default=0)

        def x(seconds: float) -> float:
            return round(_LEFT + _WIDTH * seconds / total, 1)

        def chart(top: int, title: str, points: list[tuple[float, float]], highest: float) -> Iterator[str]:
            bottom = top + _CHART
            line = [f"{x(at)},{bottom - _CHART * min(1, value / (highest or 1)):.1f}" for at, value in points]
            corners = [f"{x(points[end][0])},{bottom}" for end in (-1, 0) if points]
            yield f'<rect x="{_LEFT}" y="{top}" width="{_WIDTH}" height="{_CHART}" fill="#eee"/>'
            yield f'<polygon points="{" ".join(line + corners)}" fill="#56b4e9"/>'
            yield _text(10, top + _CHART // 2, title)

        summary = f"{duration(total)}, {used:.1f} of {cores} cores busy, peak memory {size(peak)}"
        shapes = [_text(10, 20, summary, bold=True), _text(10, 40, f"Critical path, in bold: {' > '.join(path)}")]
        for index, (phase, colour) in enumerate(_COLOURS.items()):
            shapes.append(f'<rect x="{_LEFT + 100 * index}" y="52" width="12" height="12" fill="{colour}"/>')
            shapes.append(_text(_LEFT + 100 * index + 16, 63, phase))
        for index, (name, spans) in enumerate(rows):
            top = 75 + index * _ROW
            shapes.append(_text(10, top + 13, name, bold=name in path))
            for span in spans:
                end = span.end or total
                shapes.append(
                    f'<rect x="{x(span.start)}" y="{top}" width="{max(0.5, x(end) - x(span.start)):.1f}" height="16" '
                    f'fill="{_COLOURS[span.phase]}" opacity="{1 if name in path else 0.55}">'
                    f"<title>{escape(name)}: {span.phase}, {duration(end - span.start)}</title></rect>"
                )
        top = 85 + len(rows) * _ROW
        shapes += chart(top, f"cores, 0 to {cores}", busy, cores)
        shapes += chart(top + _CHART + 10, f"memory, 0 to {size(peak)}", memory, peak)
        axis = top + 2 * _CHART + 28
        shapes += (_text(x(total * step / 5) - 15, axis, duration(total * step / 5)) for step in range(6))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LEFT + _WIDTH + 40}" height="{axis + 12}" '
            'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="white"/>\n'
            + "\n".join(shapes)
            + "\n</svg>\n"
        )


def _text(x: float, y: float, words: str, bold: bool = False) -> str:
    return f'<text x="{x}" y="{y}" font-weight="{"bold" if bold else "normal"}">{escape(words)}</text>'
