"""How long `babs build` takes once `hip` is built, with this checkout and with an earlier commit.

It starts from the row `hip` of profiles.py in the same FOLDER. The commits take turns, and each time is a median.
"""

import statistics
import time

import profiles
from versions import parse_arguments, print_heading, print_row

WORKSPACE = "rebuilds"
EDITED = "src_projects/rocr_runtime/runtime/hsa-runtime/core/runtime/hsa.cpp"
MESSAGE = "HSA_STATUS_SUCCESS: "
TURNS = 7


def build(version):
    return version.babs(WORKSPACE, "build", "hip", "--gfx", profiles.ROWS["hip"].targets, cache="hip")


def edit(version):
    """Each edit is new, so no cache has its result."""
    source = version.folder / WORKSPACE / EDITED
    source.write_text(source.read_text().replace(MESSAGE, f"{MESSAGE}{time.time_ns()} "))
    took = build(version)
    assert "rocr_runtime: built" in took.output
    return took.wall


def no_op(version):
    time.sleep(2)  # babs reads files again while their change times are this recent
    return build(version).wall


ROWS = {"edit": ("one edited line in the ROCR runtime", edit), "no-op": ("nothing has changed", no_op)}


def main():
    versions, rows = parse_arguments(__doc__, ROWS)
    for version in versions:
        profiles.build(version, "hip")
        build(version)
        version.babs(WORKSPACE, "apply-patches", "rocr_runtime", cache="hip")
        edit(version)  # the recipe came from the store, so this one also has to make a build folder
    print_heading("seconds", versions)
    for work, run in map(ROWS.get, rows):
        turns = [[run(version) for version in versions] for _ in range(TURNS)]
        print_row(work, [statistics.median(times) for times in zip(*turns, strict=True)], digits=2)


if __name__ == "__main__":
    main()
