"""A comparison as bar charts, one for each precision and mode."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.extras import extra_module
from rocmbuild.gpu_timing.rows import Comparison, Row
from rocmbuild.records import require_replaceable

_DESCRIPTION = "Drawn by babs bench compare"


def draw(comparison: Comparison, folder: Path, suffix: str) -> Iterator[Path]:
    extra_module("matplotlib", "charts").rcParams["text.parse_math"] = False  # a `$` in a name stays text
    folder.mkdir(parents=True, exist_ok=True)
    count = len(comparison.labels)
    for (precision, mode), models in comparison.tables.items():
        size = (9, 2 + 0.25 * count + 0.28 * (count + 0.6) * len(models))
        figure = extra_module("matplotlib.figure", "charts").Figure(figsize=size, layout="constrained")
        axes, drawn = figure.subplots(), []
        for column in range(count):
            rows = [each[column] for each in models.values()]
            places = [index + (column - (count - 1) / 2) * 0.8 / count for index in range(len(rows))]
            speeds = [row.images_per_second or 0 for row in rows]
            drawn.append(axes.barh(places, speeds, 0.8 / count, xerr=list(zip(*map(_spread, rows), strict=True))))
            labels = [f"{row.images_per_second:.1f}" if row.images_per_second else row.status for row in rows]
            axes.bar_label(drawn[-1], labels, padding=4, fontsize=8)
        axes.set_yticks(range(len(models)), list(models))
        axes.invert_yaxis()
        axes.margins(x=0.12)
        notes = [line for note in comparison.notes for line in textwrap.wrap(note, 100)]
        axes.set_xlabel("\n".join(["images per second: median and quartiles; longer is faster", *notes]))
        axes.set_title(f"{mode.capitalize()}, {precision} precision")
        figure.legend(drawn, comparison.labels, loc="outside lower center")
        require_replaceable(path := folder / f"{precision}-{mode}.{suffix}", _is_chart)
        figure.savefig(path, metadata={"Description": _DESCRIPTION})
        yield path


def _is_chart(file: Path) -> bool:
    return _DESCRIPTION.encode() in file.read_bytes()


def _spread(row: Row) -> tuple[float, float]:
    speed, median = row.images_per_second or 0, row.median_ms or 1
    slow, fast = (speed * median / (quartile or median) for quartile in (row.upper_quartile_ms, row.lower_quartile_ms))
    return max(0, speed - slow), max(0, fast - speed)
