"""bench, bench compare and bench products."""

import contextlib
import os
import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from rocmbuild import metadata
from rocmbuild.cli.common import Json, PrefixFlag, open_sdk
from rocmbuild.display.screen import as_json, say, table
from rocmbuild.errors import BabsError, Reason, UsageError, nearest
from rocmbuild.events import Notice
from rocmbuild.gpu_timing import cases, rows
from rocmbuild.gpu_timing.charts import draw
from rocmbuild.gpu_timing.products import describe, time_products
from rocmbuild.gpu_timing.timer import Timer, no_torch
from rocmbuild.records import write_record, write_whole
from rocmbuild.sdk.generated import sdk_environment

Csv = Annotated[Path | None, typer.Option(dir_okay=False, help="Also write the results to this CSV file.")]


def bench(
    called: typer.Context,
    device: Annotated[Literal["gpu", "cpu"], typer.Option(metavar="gpu|cpu", case_sensitive=False)] = "gpu",
    gpu: Annotated[int | None, typer.Option(metavar="INDEX", help="Only this GPU.")] = None,
    models: Annotated[
        list[str] | None, typer.Option("--models", "--model", help="minimal, medium, full, or torchvision's names.")
    ] = None,
    precision: Annotated[list[str] | None, typer.Option(help="half, float or double; by default, all.")] = None,
    mode: Annotated[list[str] | None, typer.Option(help="training or inference; by default, both.")] = None,
    batch_size: Annotated[int, typer.Option(min=1, help="Images in a step, for each GPU.")] = 12,
    image_size: Annotated[int, typer.Option(min=32)] = 224,
    warm_up: Annotated[int, typer.Option(min=0, help="Steps before the timed ones.")] = 5,
    steps: Annotated[int, typer.Option(min=2, help="Timed steps.")] = 20,
    python: Annotated[str | None, typer.Option(help="A Python with torch; by default, the SDK's.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="The JSON file to write.")
    ] = None,
    csv: Csv = None,
    prefix: PrefixFlag = None,
    json: Json = False,
) -> None:
    """Time torchvision's models on made-up data. `bench compare` puts runs side by side."""
    if called.invoked_subcommand:
        return
    precisions, modes = _among(precision, cases.PRECISIONS), _among(mode, cases.MODES)
    if device == "cpu" and gpu is not None:
        raise UsageError(Reason.WRONG_CALL, "--gpu does not go with --device cpu")
    if device == "gpu":
        cases.refuse_emulation()
    context = open_sdk(prefix=prefix)
    output = output or Path(f"bench-{time.strftime('%Y%m%d-%H%M%S')}.json")
    if output.exists():
        raise BabsError(Reason.FILE_EXISTS, f"{output} exists", "Name another file with --output.")
    if csv:
        rows.require_csv_replaceable(csv)
    if not python and not any(context.prefix.root.glob("lib/python*/site-packages/torch")):
        raise no_torch(f"the SDK in {context.prefix.root} has no PyTorch")
    env = os.environ if python else sdk_environment(context.prefix.root)
    with contextlib.closing(Timer(python or context.prefix.root / "bin/python3", env)) as timer:
        gpus = [cases.Gpu(**facts) for facts in timer.description["gpus"] if device == "gpu"]
        for each in [gpu for gpu in gpus if not gpu.built]:
            context.emit(Notice(f"GPU {each.index} ({each.name}) is left out: torch has no code for {each.target}."))
        groups: list[tuple[cases.Gpu, ...]] = cases.groups_of(gpus, gpu) if device == "gpu" else [()]
        chosen = list(cases.cases(groups, precisions, modes, _words(models)))
        _among([case.model for case in chosen], timer.description.pop("models"))
        settings = {"batch_size": batch_size, "image_size": image_size, "warm_up": warm_up, "steps": steps}
        run = {**timer.description, "babs": metadata.version(), "date": time.strftime("%Y-%m-%d"), "settings": settings}
        done: list[rows.Row] = []
        for number, case in enumerate(chosen, 1):
            answer = timer.time({**vars(case), **settings, "gpus": [each.index for each in case.gpus]})
            done.append(row := rows.row_of(case, settings, answer))
            write_record(output, run := {**run, "results": [each.model_dump() for each in done]})
            if csv:
                write_whole(csv, rows.as_csv({output.stem: done}))
            line = f"[{number}/{len(chosen)}] {row.device}, {row.model}, {row.precision}, {row.mode}: {row.figure}"
            typer.echo(line + (f" ({row.error})" if row.status == "failed" else ""), err=json)
    if json:
        as_json(run)
    else:
        say(f"Wrote {output}. `babs bench compare {output} OTHER.json` draws charts.")
    if failed := sum(row.status == "failed" for row in done):
        raise BabsError(Reason.BENCH_FAILED, f"{failed} of {len(done)} cases failed", "`babs doctor` checks the GPU.")


def _words(given: list[str] | None) -> list[str]:
    return [word for text in given or [] for word in text.lower().replace(",", " ").split()]


def _among(given: list[str] | None, known: list[str]) -> list[str]:
    for word in _words(given):
        if word not in known:
            raise UsageError(Reason.UNKNOWN_NAME, f"'{word}' is not known", nearest(word, known))
    return list(dict.fromkeys(_words(given))) or known


def compare(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="Files that `bench` wrote.")],
    charts: Annotated[Path, typer.Option(file_okay=False, help="The folder for the charts.")] = Path("bench-charts"),
    suffix: Annotated[Literal["png", "svg"], typer.Option("--format", metavar="png|svg", case_sensitive=False)] = "png",
    csv: Csv = None,
    json: Json = False,
) -> None:
    """Print runs side by side, and draw a chart for each precision and mode."""
    series = rows.series_in(files)
    if csv:
        rows.require_csv_replaceable(csv)
        write_whole(csv, rows.as_csv(series))
    comparison = rows.compare(series)
    if json:
        shared = [runs for models in comparison.tables.values() for runs in models.values()]
        dumped = [[row.model_dump() for row in runs] for runs in shared]
        drawn = list(draw(comparison, charts, suffix))
        as_json({"runs": comparison.labels, "cases": dumped, "notes": comparison.notes, "charts": drawn})
        return
    for (precision, mode), models in comparison.tables.items():
        heading = [f"{mode}, {precision}", *comparison.labels]
        table(heading, [[model, *(row.figure for row in runs)] for model, runs in models.items()])
        say()
    for note in comparison.notes:
        say(note)
    for path in draw(comparison, charts, suffix):
        say(f"Wrote {path}")


def products(
    gpu: Annotated[int, typer.Option(min=0, metavar="INDEX", help="The GPU to time.")] = 0,
    prefix: PrefixFlag = None,
    json: Json = False,
) -> None:
    """Time rocBLAS's matrix products, and the SDK's attention and convolutions, against the GPU's peak."""
    cases.refuse_emulation()
    run = time_products(open_sdk(prefix=prefix).prefix.root, gpu)
    if json:
        as_json({**run, "babs": metadata.version()})
        return
    title, heading, cells = describe(run)
    say(title)
    table(heading, cells)
