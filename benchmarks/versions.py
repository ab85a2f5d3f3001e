"""Commits of babs that build side by side, each in its own folder."""

import argparse
import os
from pathlib import Path

from measuring import measure

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "411c55f"


class Version:
    def __init__(self, commit, folder):
        self.commit, self.folder = commit, folder / commit.replace("/", "-")

    def babs(self, workspace, *arguments, cache=None):
        """A workspace has its own store and compile cache, unless `cache` names another workspace."""
        if not (clone := self.folder / "babs").exists():
            measure("git", "clone", "--no-checkout", ROOT, clone)
            commit = measure("git", "-C", ROOT, "rev-parse", self.commit).output.strip()
            measure("git", "-C", clone, "checkout", commit)
        (self.folder / workspace).mkdir(exist_ok=True)
        env = {name: value for name, value in os.environ.items() if not name.startswith(("CCACHE_", "PYTHON"))}
        env["XDG_CACHE_HOME"] = str(self.folder / f"{cache or workspace}-cache")
        return measure(clone / "babs", "-C", self.folder / workspace, *arguments, env=env)


def parse_arguments(description, rows):
    """Returns the versions to compare, and the names of the rows to measure."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", nargs="*", default=list(rows), help=", ".join(rows))
    parser.add_argument("--commit", action="append", help=f"may be repeated; by default, {RELEASE} and HEAD")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.rows if name not in rows]:
        parser.error(f"there is no row '{unknown[0]}'; the rows are {', '.join(rows)}")
    commits = arguments.commit or [RELEASE, "HEAD"]
    return [Version(commit, arguments.folder.resolve()) for commit in commits], arguments.rows


def print_heading(unit, versions):
    commits = " | ".join(version.commit for version in versions)
    print(f"| {unit} | {commits} | ratio |\n{'|---' * (len(versions) + 2)}|")


def print_row(work, figures, digits=1):
    cells = " | ".join(f"{figure:,.{digits}f}" for figure in figures)
    print(f"| {work} | {cells} | {figures[-1] / figures[0]:.2f} |", flush=True)
