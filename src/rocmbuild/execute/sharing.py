"""Spreads the compiles of one CMake recipe over several workers.

The leader builds the recipe, and helpers configure it too. All take objects from one queue on Dask's scheduler. The
leader keeps a helper's object only if its own command and files are the same, and never waits for one. Its ninja
then does whatever is left.
"""

import contextlib
import hashlib
import json
import os
import pickle
import re
import shlex
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from distributed import Client, Event, Queue

from rocmbuild.build import sandbox
from rocmbuild.build.environment import command_of, environment
from rocmbuild.build.job import Job
from rocmbuild.build.kept_objects import compile_rules, grouped_sources
from rocmbuild.build.launcher.command import Compile, depfile_text, parse, read_depfile
from rocmbuild.build.launcher.settings import rule_for, short_hash
from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Notice, Progressed, Started
from rocmbuild.execute.costs import jobs_that_fit
from rocmbuild.execute.local import Built, LocalExecutor
from rocmbuild.execute.meter import Meter
from rocmbuild.host.process import Ended, output_of, run_logged, stopping, without_network
from rocmbuild.model.recipe import Cost
from rocmbuild.store.tree import remove, write_script

# Only a shell understands these characters, and `native` means another processor on each host.
_NOT_SHARED = re.compile(r"[$`;&|<>*?]|=native")
_INCLUDED = re.compile(rb'include\w*[\s(]*[<"]([\w./+-]+)[>"]')
_HOST_HEADERS = ["/usr/local/include", "/usr/include", *sorted(map(str, Path("/usr/include").glob("*-linux-gnu")))]
_POLL_SECONDS = 0.1


def is_worth_sharing(job: Job, cost: Cost) -> bool:
    is_measured = bool(cost.cpu_minutes or cost.memory_mb)
    uses_cmake = job.spec.build_system == "cmake" or any(rule.group > 1 for rule in compile_rules(job))
    return uses_cmake and (cost.cpu_minutes >= 1 or not is_measured)


@dataclass(frozen=True)
class Made:
    """An object from a helper. Paths are the leader's."""

    name: str
    helper: str
    seconds: float
    read: list[str]
    inputs_hash: str
    content: bytes
    printed: bytes


class Channel:
    """What the workers of one recipe share. It lasts while anyone has it open."""

    def __init__(self, name: str, client: Client) -> None:
        self.name = name
        self.due = Queue(f"{name}-due", client)  # an object's name, and the leader's folders
        self.made = Queue(f"{name}-made", client)
        self.filled = Event(f"{name}-filled", client)

    def take(self) -> tuple[str, list[str]] | None:
        with contextlib.suppress(TimeoutError):  # another worker took the last one
            if self.due.qsize():
                name, folders = self.due.get(timeout=_POLL_SECONDS)
                return name, list(folders)
        return None

    def close(self) -> None:
        self.due.close()
        self.made.close()


class Objects:
    """The objects of a configured job that can be compiled without ninja."""

    def __init__(self, job: Job, store: Path) -> None:
        self.job = job
        self.folders = [str(job.root), str(store)]  # the paths that differ between workers
        self.scratch = job.tools / "shared"
        self.scratch.mkdir(parents=True, exist_ok=True)
        edges = json.loads(self._ask("compdb-targets", ["all"]) or "[]")
        self.commands = {edge["output"]: edge["command"] for edge in edges}
        self.compiles: dict[str, Compile] = {}
        for name, command in self.commands.items():
            launcher, *words = [""] if _NOT_SHARED.search(command) else shlex.split(command) or [""]
            if launcher == str(job.launcher) and (compile := parse(words)) and compile.depfile:
                self.compiles[name] = compile
        self.prerequisites = self._find_prerequisites()
        plan = grouped_sources(job)
        self.sources = {name: plan.get(name, [compile.source]) for name, compile in self.compiles.items()}
        self._hashes: dict[str, str] = {}

    def ninja(self, *arguments: str) -> list[str]:
        return [str(self.job.tools / "ninja"), "-C", str(self.job.ninja_dir), *arguments]

    def _ask(self, tool: str, targets: list[str], *options: str) -> str:
        return output_of(*self.ninja("-t", tool, *options, *targets)) if targets else ""

    def _find_prerequisites(self) -> list[str]:
        """Every worker has to build these, so a CMake target that needs a quarter of all objects is left to ninja."""
        samples = {name.partition(".dir/")[0]: name for name in self.compiles}
        needs: dict[str, set[str]] = {target: set() for target in samples}
        for line in self._ask("multi-inputs", list(samples.values())).splitlines():
            sample, _, needed = line.partition("\t")
            needs[sample.partition(".dir/")[0]].add(needed)
        early = {target for target, its in needs.items() if len(its & self.compiles.keys()) < len(self.compiles) / 4}
        self.compiles = {name: each for name, each in self.compiles.items() if name.partition(".dir/")[0] in early}
        return self._ask("inputs", list(self.compiles), "--no-shell-escape").splitlines()

    def compile(self, name: str, words: list[str], until: Callable[[], bool] = lambda: False) -> tuple[Ended, bytes]:
        """Also returns what the compiler printed."""
        job, log = self.job, self.scratch / f"{short_hash(name)}.log"
        (job.ninja_dir / name).parent.mkdir(parents=True, exist_ok=True)
        command = [*([] if job.spec.network else without_network()), str(job.launcher), *words]
        return run_logged(command, log, job.ninja_dir, environment(job), has_done_enough=until), log.read_bytes()

    def inputs_hash(self, name: str, read: list[str], as_leaders: Callable[[str], str] = str) -> str:
        words = [*self.compiles[name].words, *self.sources[name]]
        for path in set(read) - self._hashes.keys():
            self._hashes[path] = self._file_hash(self.job.ninja_dir / path)
        return short_hash([list(map(as_leaders, words)), [self._hashes[path] for path in read]])

    def _file_hash(self, file: Path) -> str:
        """Covers which of the headers that it asks for this host has, since a depfile omits those not found."""
        text = file.read_bytes() if file.is_file() else None
        if text is None or b".incbin" in text:  # it may read any file, so no other worker may match
            return os.urandom(8).hex()
        headers = [f"{folder}/{name.decode()}" for name in _INCLUDED.findall(text) for folder in _HOST_HEADERS]
        return short_hash([hashlib.sha256(text).digest(), [path for path in headers if Path(path).exists()]])


class Leader(LocalExecutor):
    """Builds a recipe, with what helpers have compiled."""

    def lead(self, job: Job, clean: bool, cost: Cost, channel: Channel, seconds: dict[str, float]) -> Built:
        """`seconds` has each object's longest time so far, and is brought up to date."""
        self._channel, self._seconds = channel, seconds
        self._received: dict[str, Made] = {}
        built = self.build(job, clean, cost, priority=0)
        return replace(built, cost=None) if self._received else built  # it measured only its own share

    def _run_step(self, job: Job, step: str, meter: Meter) -> None:
        if step == "build" and not self._channel.filled.is_set():  # a second try does without helpers
            objects = Objects(job, self.store.root)
            if objects.prerequisites:
                self.run(job, "build", objects.ninja(*objects.prerequisites), meter.add)
            self.emit(Started(job.name, "build"))
            self._enter_in_ninjas_log(objects, self._share(objects, meter))
        super()._run_step(job, step, meter)

    def _share(self, objects: Objects, meter: Meter) -> set[str]:
        """Returns the objects that were made. One that fails is left to ninja, which reports the error."""
        job, channel, received = objects.job, self._channel, self._received
        order = _longest_first(objects, self._seconds)
        unclaimed, finished, lock = dict.fromkeys(order), set[str](), threading.Lock()
        with_code = {name for name in order if objects.sources[name]}  # all but one of a group's objects are empty
        for name in order:
            channel.due.put([name, objects.folders])
        channel.filled.set()

        def note(name: str, seconds: float, who: str, printed: bytes) -> None:
            with lock, self.workspace.log(job.name, "build").open("ab") as log:
                log.write(os.fsencode(f"{name}: {seconds:.2f} s on {who}\n") + printed)
                self._seconds[name] = max(round(seconds, 2), self._seconds.get(name, 0))
                finished.add(name)
                self.emit(Progressed(job.name, len(finished & with_code), len(with_code)))

        def work() -> None:
            """Once the queue is empty, this races the helpers, which may be slow or lost."""
            while unclaimed:
                taken = channel.take()
                with lock:
                    name = taken[0] if taken else next(reversed(unclaimed), "")
                    if name not in unclaimed:
                        continue
                    del unclaimed[name]
                words = shlex.split(objects.commands[name])[1:]
                ended, printed = objects.compile(name, words, until=partial(received.__contains__, name))
                with lock:
                    meter.add(ended)
                if not ended.status:
                    note(name, ended.cpu_seconds, "this worker", printed)

        def receive() -> None:
            for made in map(pickle.loads, channel.made.get(batch=True)):
                if made.inputs_hash != objects.inputs_hash(made.name, made.read):
                    self.emit(Notice(f"{job.name}: {made.helper} has other headers or flags, so its work is redone."))
                elif made.name not in finished:
                    (objects.scratch / short_hash(made.name)).write_bytes(made.content)
                    with lock:
                        unclaimed.pop(made.name, None)
                        received[made.name] = replace(made, content=b"")
                    note(made.name, made.seconds, made.helper, made.printed)

        _in_threads(work, job.jobs, meanwhile=receive)
        for name, made in received.items():
            compile = objects.compiles[name]
            (job.ninja_dir / name).parent.mkdir(parents=True, exist_ok=True)
            (objects.scratch / short_hash(name)).replace(job.ninja_dir / name)
            (job.ninja_dir / compile.depfile).write_bytes(os.fsencode(depfile_text(compile.depfile_target, made.read)))
        return finished

    def _enter_in_ninjas_log(self, objects: Objects, names: set[str]) -> None:
        """ninja trusts only what it has run itself, so it runs these commands with a launcher that does nothing."""
        job, manifest = objects.job, objects.scratch / "made.ninja"
        lines = ["rule made", "  command = $line", "  deps = gcc"]
        for name in names:
            output, depfile = re.sub("([ :])", r"$\1", name), objects.compiles[name].depfile
            lines += [f"build {output}: made", f"  line = {objects.commands[name]}", f"  depfile = {depfile}"]
        manifest.write_text("\n".join(lines) + "\n")
        job.launcher.replace(real := objects.scratch / "launcher")
        write_script(job.launcher, "#!/bin/sh\n")
        self.run(job, "build", objects.ninja("--quiet", "-f", str(manifest)))
        real.replace(job.launcher)


def _longest_first(objects: Objects, seconds: dict[str, float]) -> list[str]:
    """Objects whose time is not known come first, by their compile rule and then by size.

    Size says little about templates, but a recipe's first rules tend to single out its slowest files.
    """
    folder, rules = objects.job.ninja_dir, compile_rules(objects.job)

    def place(name: str) -> tuple[bool, float, int, int]:
        rule = rule_for(rules, str(objects.job.root), str(folder / objects.compiles[name].source))
        size = sum((folder / path).stat().st_size for path in objects.sources[name])
        return name in seconds or not size, -seconds.get(name, 0), [*rules, rule].index(rule), -size

    return sorted((name for name in objects.compiles if not (folder / name).exists()), key=place)


def assist(executor: LocalExecutor, job: Job, cost: Cost, channel: Channel, helper: str, recalled: Event) -> None:
    """Compiles objects for the leader, until none is left or this worker is recalled."""
    if channel.filled.is_set() and not channel.due.qsize():
        return
    job = replace(job, jobs=jobs_that_fit(cost, job.jobs))
    sandbox.lay_out_build(job, keep=False)
    with executor.acquire(job, priority=0):
        for step in (step for step in ("prepare", "configure") if step in job.spec.scripts):
            executor.run(job, "configure", command_of(job, step), until=recalled.is_set)
        objects = Objects(job, executor.store.root)
        if objects.prerequisites:
            executor.run(job, "build", objects.ninja(*objects.prerequisites), until=recalled.is_set)
    while not (channel.filled.wait(_POLL_SECONDS) or recalled.is_set() or stopping.is_set()):
        pass

    def work() -> None:
        while not recalled.is_set() and (taken := channel.take()):
            channel.made.put(pickle.dumps(_make_for_leader(objects, *taken, helper)))

    _in_threads(work, job.jobs)
    remove(job.root)


def _make_for_leader(objects: Objects, name: str, folders: list[str], helper: str) -> Made:
    """The paths that end up in the object, from __FILE__, -D or debug information, are made the leader's."""
    if name not in objects.compiles:
        raise BabsError(Reason.BUILD_FAILED, f"its configure gave no command for {name}")
    leaders, compile = dict(zip(objects.folders, folders, strict=True)), objects.compiles[name]
    as_leaders = partial(re.compile("|".join(map(re.escape, leaders))).sub, lambda own: leaders[own[0]])
    compiler, *flags = (as_leaders(flag) if flag.startswith("-D") else flag for flag in compile.flags)
    maps = [f"-ffile-prefix-map={own}={its}" for own, its in reversed(leaders.items())]
    ended, printed = objects.compile(name, compile._replace(flags=[compiler, *maps, *flags]).words)
    if ended.status:
        raise BabsError(Reason.BUILD_FAILED, f"{name} did not compile there")
    read = read_depfile(str(objects.job.ninja_dir / compile.depfile))
    inputs_hash, content = objects.inputs_hash(name, read, as_leaders), (objects.job.ninja_dir / name).read_bytes()
    return Made(name, helper, ended.cpu_seconds, list(map(as_leaders, read)), inputs_hash, content, printed)


def _in_threads(work: Callable[[], None], count: int, meanwhile: Callable[[], object] = lambda: None) -> None:
    with ThreadPoolExecutor(count) as threads:
        futures = [threads.submit(work) for _ in range(count)]
        while wait(futures, _POLL_SECONDS).not_done:
            meanwhile()
        for future in futures:
            future.result()
