"""Runs one compiler command: in groups, with precompiled headers and in passes where it can, and through ccache."""

import contextlib
import json
import os
import re
import resource
import signal
import subprocess
import sys
from collections.abc import Iterator

from rocmbuild.build.launcher import gpu_code, groups, headers
from rocmbuild.build.launcher.command import SUFFIXES, Compile, Failed, depfile_text, parse, read_depfile, run, split
from rocmbuild.build.launcher.fingerprint import ccache_variables
from rocmbuild.build.launcher.settings import (
    AFTER_CCACHE,
    RETRIED,
    TIMES,
    Settings,
    read_settings,
    short_hash,
    write_text,
)


class ObjectMaker:
    """Makes one object out of parts."""

    def __init__(self, compile: Compile, settings: Settings) -> None:
        self._compile = compile
        self._settings = settings
        self._rule = settings.rule_for(compile.source)
        self._sources = groups.sources_of(compile, settings)
        self._bundler = gpu_code.bundler_of(compile) if self._sources else None
        self._read = [compile.source]
        self._folder = f"{settings.scratch}/parts/{short_hash(os.path.relpath(compile.output, settings.root))}"

    @property
    def is_needed(self) -> bool:
        return bool(self._bundler or self._rule.headers or self._rule.group > 1)

    def make(self) -> None:
        compile, sources = self._compile, self._sources
        os.makedirs(self._folder, exist_ok=True)
        sharing = [source for source in sources if groups.can_share(source, self._rule)]
        objects = self._shared(sharing) if sharing else []
        objects += [part for source in sources if source not in sharing for part in self._parts([source], [])]
        if len(objects) == 1:
            run(["mv", "--", objects[0], compile.output])
        elif objects:
            run(["ld", "-r", "-o", compile.output, *objects])
        else:
            run(["as", "--noexecstack", "-o", compile.output, "/dev/null"])
        run(["rm", "-r", self._folder])
        if compile.depfile:
            read = [path for path in self._read if not path.startswith(self._settings.scratch)]
            write_text(compile.depfile, depfile_text(compile.depfile_target, read))

    def _shared(self, sources: list[str]) -> list[str]:
        """What fails together is compiled in halves. So a clash only costs time, and a real error is the file's own."""
        probe = self._compile._replace(source=f"{self._folder}/macros{os.path.splitext(sources[0])[1]}")
        if apart := groups.redefining(probe, sources, self._rule):
            smaller = [[source for source in sources if source not in apart], *([source] for source in sorted(apart))]
            return [part for group in filter(None, smaller) for part in self._shared(group)]
        try:
            return self._parts(sources, self._rule.headers)
        except Failed as failure:
            if len(sources) == 1 and not self._rule.headers:
                raise
            lines = failure.output.splitlines() or [b"exit status %d" % failure.status]
            first_error = next((line for line in lines if b"error" in line), lines[-1])
        if len(sources) == 1:
            objects = self._parts(sources, [])
        else:
            half = len(sources) // 2
            objects = self._shared(sources[:half]) + self._shared(sources[half:])
        # `babs explain` would take the word for a failure.
        reason = re.sub("(fatal )?error: ", "", os.fsdecode(first_error))
        _show(os.fsencode(f"note: {sources[0]} {RETRIED}, after: {reason}\n"))
        return objects

    def _parts(self, sources: list[str], shared_headers: list[str]) -> list[str]:
        settings, root = self._settings, self._settings.root
        paths = [os.path.relpath(path, root) for path in (self._compile.output, *sources)]
        identity = short_hash([os.path.basename(root), paths, gpu_code.without_targets(self._compile.flags)])
        stem = f"{self._folder}/{identity}"
        compile = self._compile._replace(source=sources[0]).into(f"{stem}.o")
        if len(sources) > 1:
            source = stem + os.path.splitext(sources[0])[1]
            compile = compile._replace(source=source, flags=[*compile.flags, "-Wfatal-errors"])
            write_text(compile.source, groups.joined(sources, self._rule))
        # A HIP compile that was left whole has several passes, and one precompiled header cannot serve them all.
        if shared_headers and (self._bundler or not any("offload-arch" in flag for flag in compile.flags)):
            compile = headers.including(compile, shared_headers, settings)
        printed, read = [], []

        def run_pass(part: Compile, name: str) -> None:
            with _timed(settings, self._compile.output, sources, name):
                printed.append(_run_part(part, settings))
            read.extend(read_depfile(part.depfile))

        if self._bundler:
            objects = gpu_code.compile_apart(compile, self._bundler, identity, run_pass)
        else:
            run_pass(compile, "host")
            objects = [compile.output]
        _show(b"".join(printed))
        self._read += read
        return objects


def _run_part(part: Compile, settings: Settings) -> bytes:
    if variables := ccache_variables(part.words, settings):
        # ccache would split a whole path at its spaces.
        variables |= {"CCACHE_PREFIX": AFTER_CCACHE, "PATH": f"{os.environ['PATH']}:{settings.root}/tools"}
        return run([settings.ccache, *part.words], **variables)
    return headers.run_precompiled(part, settings)


def _run_unchanged(words: list[str], settings: Settings) -> int:
    output = words[words.index("-o") + 1] if "-o" in words[:-1] else ""
    with _timed(settings, output, [word for word in words if word.endswith(SUFFIXES)], "whole"):
        variables = ccache_variables(words, settings)
        launcher = [settings.ccache] if variables else []
        return subprocess.call([*launcher, *words], env=os.environ | variables, close_fds=False)


@contextlib.contextmanager
def _timed(settings: Settings, output: str, sources: list[str], name: str) -> Iterator[None]:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = spent()
    try:
        yield
    finally:
        files = list(map(os.path.abspath, sources))
        line = {"output": os.path.abspath(output), "sources": files, "pass": name, "seconds": spent() - start}
        with open(f"{settings.root}/{TIMES}", "a") as log:
            log.write(json.dumps(line) + "\n")


def _show(output: bytes) -> None:
    sys.stderr.buffer.write(output)
    sys.stderr.buffer.flush()


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except Failed as failure:
        _show(failure.output)
        _exit(failure.status)
    except OSError as error:
        sys.exit(f"error: {error}")


def _exit(status: int) -> None:
    """Ends as the compiler did, since a kill for want of memory is told by its signal."""
    if status < 0:
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


def main() -> None:
    """Arguments: SETTINGS COMMAND..."""
    settings, words = read_settings(sys.argv[1]), sys.argv[2:]
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with _reporting():
        if settings.rules and (compile := parse(words)) and (maker := ObjectMaker(compile, settings)).is_needed:
            maker.make()
        else:
            _exit(_run_unchanged(words, settings))


def after_ccache() -> None:
    """Compiles a part that ccache does not have. Arguments: SETTINGS COMMAND..."""
    settings, words = read_settings(sys.argv[1]), sys.argv[2:]
    with _reporting():
        _show(headers.run_precompiled(split(words), settings))
