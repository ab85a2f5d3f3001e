"""Reads and writes a benchmark's results, and compares several runs."""

import csv
import io
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

import pydantic

from rocmbuild.errors import Reason, UsageError
from rocmbuild.gpu_timing.cases import MODES, PRECISIONS, Case
from rocmbuild.records import Record, read_record, require_replaceable, starts_with


class Row(pydantic.BaseModel):
    device: str
    gpus: list[int]
    target: str | None
    precision: str
    mode: str
    model: str
    batch_size: int  # for each GPU
    image_size: int
    status: str
    median_ms: float | None = None
    lower_quartile_ms: float | None = None
    upper_quartile_ms: float | None = None
    images_per_second: float | None = None
    error: str | None = None

    @property
    def figure(self) -> str:
        if not (self.median_ms and self.lower_quartile_ms and self.upper_quartile_ms):
            return self.status
        spread = (self.upper_quartile_ms - self.lower_quartile_ms) / 2
        return f"{self.images_per_second:.1f} images/s, {self.median_ms:.1f} ± {spread:.1f} ms"


def row_of(case: Case, settings: Record, answer: Record) -> Row:
    """Row takes the fields that it knows from the case, the settings and the answer, and ignores the others."""
    gpus = case.gpus
    device = "CPU" if not gpus else f"{len(gpus)} x {gpus[0].name}" if len(gpus) > 1 else gpus[0].name
    where = {"device": device, "gpus": [gpu.index for gpu in gpus], "target": gpus[0].target if gpus else None}
    row = Row.model_validate(vars(case) | settings | answer | where)
    if times := answer.get("milliseconds"):
        row.lower_quartile_ms, row.median_ms, row.upper_quartile_ms = statistics.quantiles(times, method="inclusive")
        row.images_per_second = 1000 * row.batch_size * max(1, len(gpus)) / row.median_ms
    return row


def read_rows(path: Path) -> list[Row]:
    try:
        return [Row(**row) for row in read_record(path)["results"]]
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(Reason.INVALID_FILE, f"{path} is not a JSON file that `babs bench` wrote") from error


def require_csv_replaceable(path: Path) -> None:
    require_replaceable(path, lambda earlier: starts_with(earlier, as_csv({})))


def as_csv(series: dict[str, list[Row]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["run", *Row.model_fields])
    for label, rows in series.items():
        for row in rows:
            cells = {"run": label, **row.model_dump(), "gpus": " ".join(map(str, row.gpus))}.values()
            # A spreadsheet would take such a cell for a formula.
            writer.writerow(f"'{cell}" if str(cell).startswith(tuple("=+-@")) else cell for cell in cells)
    return text.getvalue().encode()


@dataclass(frozen=True)
class Comparison:
    labels: list[str]
    tables: dict[tuple[str, str], dict[str, list[Row]]]  # by precision and mode, then by model: a row for each label
    notes: list[str]


def series_in(paths: list[Path]) -> dict[str, list[Row]]:
    """One series for each GPU or group of GPUs in each file."""
    stems_differ = len({path.stem for path in paths}) == len(set(paths))
    series: dict[str, list[Row]] = {}
    for path in dict.fromkeys(paths):
        rows = read_rows(path)
        for row in rows:
            which = f" #{','.join(map(str, row.gpus))}" if any(other.gpus != row.gpus for other in rows) else ""
            series.setdefault(f"{path.stem if stems_differ else path}: {row.device}{which}", []).append(row)
    return series


def compare(series: dict[str, list[Row]]) -> Comparison:
    keyed = [{(row.precision, row.mode, row.model): row for row in rows} for rows in series.values()]
    everything = {key for rows in keyed for key in rows}
    shared = everything.intersection(*keyed)
    if not shared:
        raise UsageError(Reason.NOTHING_SHARED, "these runs have no model in common at the same precision and mode")
    tables: dict[tuple[str, str], dict[str, list[Row]]] = {}
    for precision in PRECISIONS:
        for mode in MODES:
            for model in sorted((key[2] for key in shared if key[:2] == (precision, mode)), key=_naturally):
                tables.setdefault((precision, mode), {})[model] = [rows[precision, mode, model] for rows in keyed]
    notes = [f"{len(everything - shared)} cases that not every run has are left out."] if shared != everything else []
    for setting in ("batch_size", "image_size"):
        used = {label: getattr(rows[0], setting) for label, rows in series.items()}
        if len(set(used.values())) > 1:
            listed = ", ".join(f"{value} in {label}" for label, value in used.items())
            notes.append(f"The {setting.replace('_', ' ')}s differ, and that changes the speed: {listed}.")
    return Comparison(list(series), tables, notes)


def _naturally(model: str) -> list[str]:
    """Returns a sort key that puts resnet34 before resnet101."""
    return [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", model)]
