"""The CPU time of cold builds with this checkout, beside that of an earlier commit.

A measured row is kept in FOLDER and is not run again, so the rows may run on different days.
"""

import json
import sys
from dataclasses import dataclass

from versions import parse_arguments, print_heading, print_row


@dataclass(frozen=True)
class Row:
    work: str
    wanted: str
    targets: str
    after: str | None = None  # the row whose workspace it continues
    includes_previous: bool = False  # that row's time counts in this one


ROWS = {
    "hip": Row("`hip`, for one target", "hip", "gfx1031"),
    "blas": Row("from `hip` to rocBLAS", "rocBLAS", "gfx1031", after="hip"),
    "llama": Row("from `hip` to `llama_cpp`", "llama_cpp", "gfx1031", after="blas", includes_previous=True),
    "math": Row("the rest of `math`", "math", "gfx1031", after="blas"),
    "three": Row("`hip` and rocBLAS, for three targets", "hip rocBLAS", "gfx906,gfx1031,gfx1100"),
}


def cpu_seconds(version):
    """Returns the rows that have been measured."""
    results = version.folder / "cpu-seconds.json"
    return json.loads(results.read_text()) if results.exists() else {}


def cpu_minutes(version, name):
    row = ROWS[name]
    return cpu_seconds(version)[name] / 60 + (cpu_minutes(version, row.after) if row.includes_previous else 0)


def build(version, name):
    """Measures the row and those before it, and returns the name of their workspace."""
    row = ROWS[name]
    workspace = build(version, row.after) if row.after else name
    if name not in cpu_seconds(version):
        if (started := version.folder / f"{name}.started").exists():
            sys.exit(f"The row '{name}' was cut short, so its caches are not empty. Delete {version.folder}.")
        version.babs(workspace, "apply-patches", *row.wanted.split())
        started.touch()
        took = version.babs(workspace, "build", *row.wanted.split(), "--gfx", row.targets)
        (version.folder / "cpu-seconds.json").write_text(json.dumps(cpu_seconds(version) | {name: took.cpu}))
    return workspace


def main():
    versions, rows = parse_arguments(__doc__, ROWS)
    print_heading("CPU minutes", versions)
    for name in rows:
        for version in versions:
            build(version, name)
        print_row(ROWS[name].work, [cpu_minutes(version, name) for version in versions])


if __name__ == "__main__":
    main()
