"""Decides whether a build may go on in the folder of the last one, so that its result equals a clean build's."""

import re
import subprocess
import time
from pathlib import Path

from rocmbuild.build.folders import BuildFolder, modification_times
from rocmbuild.build.job import Job

_MOST_CHANGED_FILES = 20
_COMPILE_EDGE = re.compile(r"build [^:]+: (C|CXX|HIP)_COMPILER_")
_NOT_EXECUTED = ("CMakeLists.txt", "*.cmake", "*.md", "*.rst")  # CMake's own files are read again at each configure


def can_reuse(job: Job) -> bool:
    """A folder is kept to resume the same build, or for edits that ninja is known to see."""
    folder = BuildFolder(job.root)
    state = folder.state()
    if (
        state.get("setup") != job.configure_key
        or not state.get("source")
        or not _survives(job, state.get("unfinished"))
    ):
        return False
    return state["source"] == job.source.id or _only_compiled_files_changed(job, folder)


def _survives(job: Job, unfinished_step: str | None) -> bool:
    """ninja knows which outputs a failure or an interruption left half-written. Other tools may not."""
    by_ninja = {"cmake": ("configure", "build", "install", "finish"), "python": ("build",), "script": ()}
    return not unfinished_step or unfinished_step in by_ninja[job.spec.build_system]


def _only_compiled_files_changed(job: Job, folder: BuildFolder) -> bool:
    """ninja misses a header that only the GPU pass includes, and whatever an ExternalProject or a script reads.

    So every changed file must be one that ninja compiles itself, and that nothing else names.
    """
    manifest = job.build_dir / "build.ninja"
    old, new = folder.copied_files(), job.source.files
    changed = [path for path in new if old.get(path) != new[path]]
    if job.spec.build_system != "cmake" or "prepare" in job.spec.scripts or not manifest.exists():
        return False
    if old.keys() != new.keys() or len(changed) > _MOST_CHANGED_FILES:
        return False
    rules = manifest.read_text(errors="replace")
    now = time.time_ns()
    return (
        "-stamp/" not in rules
        and all(_is_only_compiled(path, rules, job.source_dir) for path in changed)
        and all(mtime <= now for _, mtime in modification_times(job.build_dir))  # or the clock went back
    )


def _is_only_compiled(path: str, rules: str, source_dir: Path) -> bool:
    name = path.rpartition("/")[2]
    mention = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w.])")
    lines = [line for line in rules.splitlines() if name in line and mention.search(line)]
    if not (any(f" {source_dir / path}" in line for line in lines) and all(map(_COMPILE_EDGE.match, lines))):
        return False
    search = ["grep", "-rIZwF", *(f"--exclude={pattern}" for pattern in _NOT_EXECUTED), "--", name, "."]
    found = subprocess.run(search, cwd=source_dir, capture_output=True, errors="replace", check=False)
    mentions = re.findall(r"^\./(.*)\0(?!\s*(?://|/?\* ))", found.stdout, re.MULTILINE)  # outside C's comments
    return found.returncode < 2 and set(mentions) <= {path}
