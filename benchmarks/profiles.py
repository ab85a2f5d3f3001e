"""The CPU time of cold builds with this checkout, beside that of an earlier commit.

    profiles.py FOLDER [--only COMMIT] [ROW...]

A measured row is kept in FOLDER and is not run again, so the rows may run on different days.
"""

import argparse
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from measuring import measure

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "411c55f"


@dataclass(frozen=True)
class Row:
    work: str
    wanted: str
    targets: str
    after: str | None = None  # the row whose workspace it continues


ROWS = {
    "hip": Row("`hip`, for one target", "hip", "gfx1031"),
    "llama": Row("from `hip` to `llama_cpp`", "llama_cpp", "gfx1031", after="hip"),
    "math": Row("the rest of `math`", "math", "gfx1031", after="llama"),
    "three": Row("`hip` and rocBLAS, for three targets", "hip rocBLAS", "gfx906,gfx1031,gfx1100"),
}


class Version:
    """One commit of babs, with a store and a compile cache for each workspace."""

    def __init__(self, commit, folder):
        self.commit, self.folder = commit, folder / commit.replace("/", "-")
        self.results = self.folder / "cpu-seconds.json"
        self.seconds = json.loads(self.results.read_text()) if self.results.exists() else {}

    def babs(self, workspace, *arguments):
        if not (clone := self.folder / "babs").exists():
            measure("git", "clone", "--no-checkout", ROOT, clone)
            commit = measure("git", "-C", ROOT, "rev-parse", self.commit).output.strip()
            measure("git", "-C", clone, "checkout", commit)
        workspace.mkdir(exist_ok=True)
        env = {name: value for name, value in os.environ.items() if not name.startswith(("CCACHE_", "PYTHON"))}
        env["XDG_CACHE_HOME"] = f"{workspace}-cache"
        return measure(clone / "babs", "-C", workspace, *arguments, env=env)

    def run(self, name):
        """Measures the row and those before it, and returns their workspace."""
        row = ROWS[name]
        workspace = self.run(row.after) if row.after else self.folder / name
        if name not in self.seconds:
            if (started := self.folder / f"{name}.started").exists():
                sys.exit(f"The row '{name}' was cut short, so its caches are not empty. Delete {self.folder}.")
            self.babs(workspace, "apply-patches", *row.wanted.split())
            started.touch()
            self.seconds[name] = self.babs(workspace, "build", *row.wanted.split(), "--gfx", row.targets).cpu
            self.results.write_text(json.dumps(self.seconds))
        return workspace


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", nargs="*", default=list(ROWS))
    parser.add_argument("--only", metavar="COMMIT")
    arguments = parser.parse_intermixed_args()
    commits = [arguments.only] if arguments.only else [RELEASE, "HEAD"]
    versions = [Version(commit, arguments.folder.resolve()) for commit in commits]
    print(f"| CPU minutes | {' | '.join(commits)} | ratio |\n{'|---' * (len(commits) + 2)}|")
    for name in arguments.rows:
        for version in versions:
            version.run(name)
        minutes = [version.seconds[name] / 60 for version in versions]
        figures = " | ".join(f"{figure:.1f}" for figure in minutes)
        print(f"| {ROWS[name].work} | {figures} | {minutes[-1] / minutes[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
