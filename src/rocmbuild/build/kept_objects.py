"""After a small edit to a CMake project, keeps the compiled files that the edit cannot have changed.

Nobody knows what a configure, a script or a custom command reads, so all of those run again in an empty folder. Only
the outputs of plain compiler commands are kept, and such a command reads only what it names or includes. An output is
therefore still right if its command names no edited file and no binary file of the build, if nothing includes an
edited file, and if every text file that the build generates comes out as before. That last is known only afterwards.
"""

import contextlib
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.build.folders import BuildFolder, StartOver, modification_times
from rocmbuild.build.job import Job
from rocmbuild.build.launcher import groups
from rocmbuild.build.launcher.settings import TIMES, Rule
from rocmbuild.errors import BabsError
from rocmbuild.host.process import SYSTEM_PATH, output_of
from rocmbuild.records import read_record, write_record
from rocmbuild.store.tree import Tree, remove, remove_and_prune, sha256_of, walk

_MOST_EDITED_FILES = 20
_NINJA_RECORDS = (".ninja_log", ".ninja_deps")
_PATH = r'(?:"[^"]*"|\S+)'
_LAUNCHER = rf'{_PATH}(?:(?<=/tools/compile)|(?<=/tools/compile"))'
_COMMAND = re.compile(rf"(?:cd {_PATH} && )?(?:{_LAUNCHER} )?({_PATH}) ([^;&|<>`$*?@]*)")
_COMPILER = re.compile(r"([\w.]+-)*(cc|c\+\+|gcc|g\+\+|(amd)?clang(\+\+)?|hipcc)(-[\d.]+)?")
# CMake's and ninja's own notes, which differ from run to run and which no compiler reads.
_NOTE = re.compile(r"(\.ninja\w*|\.d|/CMake(Cache\.txt|ConfigureLog\.yaml)|/install_manifest\.txt)$")
# An include by a macro, #embed and the assembler's directives can lead to any file.
_HIDDEN_READ = r'^\s*#\s*include\s+\w+\s*(\(|/[/*]|$)|^\s*#\s*embed\s+["<]|(?i:inc["\s]*bin|\.include\s*\\?")'
_NOT_COMPILED = ("CMakeLists.txt", "*.cmake", "*.ninja", "*.mcin", "*.md", "*.rst", "*.sh", "*.py")


def is_unverified(job: Job) -> bool:
    """Whether a build with kept objects stopped before they were known to be right."""
    return _record(job).exists()


def can_keep(job: Job) -> bool:
    old, new = BuildFolder(job.root).copied_files(), job.source.files
    if job.spec.build_system != "cmake" or "prepare" in job.spec.scripts or old.keys() != new.keys():
        return False
    if len(edited := _edited_names(job)) > _MOST_EDITED_FILES:
        return False
    now = time.time_ns()
    if any(mtime > now for _, mtime in modification_times(job.build_dir)):  # the clock went back
        return False
    commands = _commands(job)
    if any("-stamp/" in output for output in commands):  # an ExternalProject, whose notes would never be as before
        return False
    compiles = _compiles(job, commands).values()
    return all(any(name in command for command in compiles) for name in edited) and not _may_include(job, edited)


class KeptObjects:
    def __init__(self, job: Job, generated: Tree, times: dict[str, int]) -> None:
        self._job = job
        self._generated = generated  # the text files that the objects were compiled with
        self._times = times

    @classmethod
    def set_aside(cls, job: Job) -> "KeptObjects":
        """Moves the objects that are still right to `kept`, and removes all else that the last build made."""
        edited, compiles = _edited_names(job), _compiles(job, _commands(job))
        texts, binaries = _generated(job)
        earlier = read_record(_record(job)).get("files", {})
        if any(texts.get(path, entry) != entry for path, entry in earlier.items()):
            raise StartOver
        if any(".gch" in path for path in binaries):  # GCC reads a precompiled header that no command names
            raise StartOver
        kept = cls(job, earlier | texts, {path: (job.root / path).stat().st_mtime_ns for path in texts})
        BuildFolder(job.root).update(source="")
        write_record(_record(job), {"files": kept._generated})

        def is_safe(output: str, command: str) -> bool:
            named = {word.rpartition("/")[2] for word in re.split(r'[\s"\\=,]+', command)} - {Path(output).name}
            return named.isdisjoint(binary_names) and not any(name in command for name in edited)

        binary_names = {Path(path).name for path in binaries}
        outputs = [output for output, command in compiles.items() if is_safe(output, command)]
        _move([*outputs, *_NINJA_RECORDS], job.build_dir, job.root / "kept")
        remove(job.build_dir)
        remove(job.root / "home")
        remove(job.root / TIMES)
        for path in set(walk(job.source_dir)) - job.source.files.keys():
            remove_and_prune(job.source_dir, path)
        return kept

    @contextlib.contextmanager
    def step(self, step: str) -> Iterator[None]:
        try:
            yield
        except BabsError:
            if step == "build":  # a clean build might not fail
                self._verify(is_finished=False)
            raise
        if step == "configure":
            self._bring_back()
        if step == "build":
            self._verify(is_finished=True)
            remove(_record(self._job))

    def _bring_back(self) -> None:
        job = self._job
        for path, entry in _generated(job)[0].items():
            if entry != self._generated.get(path):
                raise StartOver
            if (mtime := self._times.get(path)) and not (job.root / path).is_symlink():
                os.utime(job.root / path, ns=(mtime, mtime))  # or ninja compiles whatever includes it
        kept = job.root / "kept"
        _move(list(walk(kept)), kept, job.build_dir)
        remove(kept)
        BuildFolder(job.root).update(source=job.source.id)

    def _verify(self, is_finished: bool) -> None:
        """Starts over if a generated file changed. A declared output may be new: the last build may have stopped."""
        texts = _generated(self._job)[0]
        declared = {f"build/{output}" for output in _commands(self._job)}
        for path in texts.keys() | (self._generated.keys() if is_finished else set()):
            if texts.get(path) != self._generated.get(path) and (path in self._generated or path not in declared):
                raise StartOver


def compile_rules(job: Job) -> list[Rule]:
    return [Rule(**rule) for rule in json.loads(job.spec.compile_rules)]


def grouped_sources(job: Job) -> dict[str, list[str]]:
    """Returns the source files that the launcher compiles into each grouped object of the configured build."""
    database = job.ninja_dir / "compile_commands.json"
    return groups.plan(compile_rules(job), str(job.root), str(database)) if database.exists() else {}


def _record(job: Job) -> Path:
    return job.root / "generated.json"


def _edited_names(job: Job) -> set[str]:
    """Returns the names of the edited files, and of the links that lead to them."""
    old, new = BuildFolder(job.root).copied_files(), job.source.files
    edited = [job.source_dir / path for path in new if old.get(path) != new[path]]
    targets = set(map(os.path.realpath, edited))
    links = [job.source_dir / path for path, entry in new.items() if entry.startswith("link:")]
    return {path.name for path in edited} | {link.name for link in links if os.path.realpath(link) in targets}


def _commands(job: Job) -> dict[str, str]:
    """All of ninja's commands, by their first output."""
    import ninja

    listing = output_of(Path(ninja.BIN_DIR, "ninja"), "-C", job.build_dir, "-t", "compdb")
    return {edge["output"]: edge["command"] for edge in json.loads(listing or "[]")}


def _compiles(job: Job, commands: dict[str, str]) -> dict[str, str]:
    """The commands that run one compiler, which is not the project's own, and search for no library.

    That of a group's first file also names the others.
    """

    def is_compile(command: str) -> bool:
        if not (parts := _COMMAND.fullmatch(command)) or " -l" in f" {parts[2]}":
            return False
        program = Path(parts[1].strip('"'))
        is_own = program.is_relative_to(job.source_dir) or program.is_relative_to(job.build_dir)
        return bool(_COMPILER.fullmatch(program.name)) and program.is_absolute() and not is_own

    grouped = grouped_sources(job)
    return {
        output: " ".join([command, *grouped.get(output, [])])
        for output, command in commands.items()
        if not output.startswith(("/", "../")) and is_compile(command)
    }


def _may_include(job: Job, names: set[str]) -> bool:
    """Whether any file may include one of `names`. ninja's list misses custom commands and clang's GPU pass."""
    patterns = [rf"^\s*#\s*(include|import|define).*(?<![\w.-]){re.escape(name)}(?![\w.])" for name in names]
    skipped = [f"--exclude={pattern}" for pattern in _NOT_COMPILED]
    search = ["grep", "-rIqP", *skipped, "|".join([_HIDDEN_READ, *patterns]), str(job.source_dir), str(job.build_dir)]
    return subprocess.run(search, env={"PATH": SYSTEM_PATH}, capture_output=True, check=False).returncode != 1


def _generated(job: Job) -> tuple[Tree, list[str]]:
    """The text files that the build has made, with their hashes, and the binary ones. Paths start at the job's root."""
    paths = [f"build/{path}" for path in walk(job.build_dir)]
    paths += [f"source/{path}" for path in walk(job.source_dir) if path not in job.source.files]
    texts, binaries = {}, []
    for path in paths:
        if (job.root / path).is_file() and not _NOTE.search(path):
            with (job.root / path).open("rb") as file:
                is_binary = b"\0" in file.read(8192)
            if is_binary:
                binaries.append(path)
            else:
                texts[path] = sha256_of(job.root / path)
    return texts, binaries


def _move(paths: list[str], source: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for path in paths:
        if (source / path).is_file():
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            (source / path).replace(target / path)
