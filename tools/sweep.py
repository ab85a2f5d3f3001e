"""Runs a sample of the libraries' own tests under `gpu-emulator --check`, and lists the findings.

The test programs are Debian's. The libraries under them are the SDK's, or with --debian-libraries Debian's too.
Results are kept in FOLDER case by case, so the same command resumes. A finding is either patched, or listed with its
reason in src/native/gpu_emulator/suppressions.txt. The exit status is 1 if any is left.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any

import psutil
from sweep_suites import SUITES, Program

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))
import debian_sid  # noqa: E402

SUPPRESSIONS = ROOT / "src/native/gpu_emulator/suppressions.txt"
KINDS = {
    "race in LDS": "race",
    "only part of": "barrier",
    "read outside": "outside",
    "read of memory": "unwritten",
    "this atomic": "atomic",
}
REPORT = re.compile(r"gpu-emulator: (.*)\n  kernel: +(.*)\n(?:(?: \w.*:|  \w[a-z ]+: +.*)\n)*")


@dataclass
class Runner:
    """Runs one program's cases on one target."""

    program: Program
    command: list[str | Path]
    results: Path  # a line of JSON for each case
    cpu_limit: float  # seconds for each new kernel

    def run(self, count: int) -> None:
        listing = self.results.with_suffix(".listing")
        if not listing.exists():
            listing.write_text(subprocess.check_output([*self.command, *self.program.listing], text=True))
        cases = self.program.cases(listing.read_text(), count)
        while left := sorted(set(cases) - set(read_results(self.results))):
            self._run_until_one_ends_the_process(left[:500])  # more would not fit in one argument
            if not set(left) & set(read_results(self.results)):
                sys.exit(f"{self.program.path.name} ran none of the cases that it was given")

    def _run_until_one_ends_the_process(self, cases: list[str]) -> None:
        statistics = self.results.with_suffix(".statistics")
        statistics.write_text("")
        command = [self.command[0], f"--stats={statistics}", *self.command[1:], *self.program.only(cases)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
        case, output = None, ""
        with statistics.open("rb") as file, subprocess.Popen(command, cwd=self.program.folder, **pipes) as launcher:
            watch = Watch(launcher, file, self.cpu_limit)
            for line in launcher.stdout:
                if (started := self.program.case_started.match(line)) and started[1] != case:
                    self._save(case, output, watch.next_case())
                    case, output = started[1], ""
                output += line
            kernels = watch.next_case()
        statistics.unlink()
        has_finished = bool(re.search(r"tests? from .* ran\.|backends passed", output))
        if not (case or has_finished or watch.has_fired):
            sys.exit(f"{self.program.path.name} did not start:\n{output}")
        outcome = "cut short" if watch.has_fired else None if has_finished else "crashed"
        self._save(case or cases[0], output, kernels, outcome)
        if has_finished:
            for unseen in set(cases) - set(read_results(self.results)):
                self._save(unseen, "", [], "skipped")

    def _save(self, case: str | None, output: str, kernels: list[str], outcome: str | None = None) -> None:
        if not case:
            return
        if not outcome:
            outcome = "skipped" if "[  SKIPPED ]" in output else "passed"
        if self.program.case_failed.search(output):
            outcome = "failed"
        with self.results.open("a") as file:
            result = {"case": case, "outcome": outcome, "kernels": kernels, "output": output[-100_000:]}
            print(json.dumps(result), file=file)


class Watch:
    """Ends a program when a case goes on for too long without a new kernel. Many repeat theirs at ever larger sizes.

    A case's first kernel may take ten times as long, since the program has to start and to load its code.
    """

    def __init__(self, launcher: subprocess.Popen[str], statistics: IO[bytes], limit: float) -> None:
        self.launcher, self.statistics, self.limit = launcher, statistics, limit
        self.used, self.deadline, self.has_fired = 0.0, 20 + 10 * limit, False
        self._kernels, self._lock = set[str](), threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def next_case(self) -> list[str]:
        """Returns the kernels that the last case ran to their end."""
        self._read_kernels()
        with self._lock:
            kernels, self._kernels, self.deadline = self._kernels, set(), self.used + 10 * self.limit
        return sorted(kernels)

    def _read_kernels(self) -> None:
        with self._lock:
            names = re.findall(rb'"kernel": "(.*?)", "symbol"', self.statistics.read())
            new = {template_of(name.decode()) for name in set(names) if b"__amd_rocclr" not in name} - self._kernels
            if new:
                self._kernels |= new
                self.deadline = self.used + self.limit

    def _watch(self) -> None:
        try:
            while not (children := psutil.Process(self.launcher.pid).children()):
                time.sleep(0.1)
            while self.used < self.deadline:
                time.sleep(0.1)
                self.used = sum(children[0].cpu_times()[:2])
                self._read_kernels()
            self.has_fired = True
            children[0].kill()
        except (psutil.NoSuchProcess, ValueError):  # the program has ended, and its statistics are closed
            pass


def template_of(kernel: str) -> str:
    return re.split("[<(]", kernel.replace("(anonymous namespace)", ""))[0]


def read_results(file: Path) -> dict[str, dict[str, Any]]:
    """By case. ggml's operations take turns, and so have several lines each."""
    results = {}
    for result in map(json.loads, file.read_text().split("\n")[:-1] if file.exists() else []):
        merged = results.setdefault(result["case"], {"outcome": "passed", "kernels": [], "output": ""})
        merged["kernels"] += result["kernels"]
        merged["output"] += result["output"]
        if result["outcome"] != "passed":
            merged["outcome"] = result["outcome"]
    return results


def summarize(folder: Path) -> bool:
    """Prints what has been run, and one report for each mistake. Returns whether there is any."""
    suppressed = [line for line in SUPPRESSIONS.read_text().splitlines() if line and line[0] != "#"]
    outcomes, kernels, findings = defaultdict(Counter), defaultdict(set), {}
    for file in sorted(folder.glob("*/*/*.jsonl")):
        library, target = file.parts[-3:-1]
        for case, result in read_results(file).items():
            outcomes[f"{library} on {target}"][result["outcome"]] += 1
            kernels[f"{library} on {target}"].update(result["kernels"])
            for report in REPORT.finditer(result["output"]):
                kind = next((kind for start, kind in KINDS.items() if report[1].startswith(start)), "stopped")
                if not any(fnmatchcase(f"{kind} {report[2]}", pattern) for pattern in suppressed):
                    lines = frozenset(re.findall(r"source: +(\S+)", report[0]))
                    key = kind, template_of(report[2]), lines
                    findings.setdefault(key, f"{library} on {target}, {case}:\n{report[0]}")
    print(*findings.values(), sep="\n")
    for run, counts in outcomes.items():
        cases = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
        print(f"{run}: {cases}; {len(kernels[run])} kernels")
    print(f"{len(findings)} findings")
    return bool(findings)


def unpack(folder: Path, packages: list[str]) -> Path:
    """Adds the packages that the folder lacks, and returns the folder that stands for the root."""
    root, listing, download = folder / "root", folder / "unpacked", folder / "download"
    unpacked = listing.read_text().split() if listing.exists() else []
    if missing := [package for package in packages if package not in unpacked]:
        shutil.rmtree(download, ignore_errors=True)  # what an interrupted run left
        root.mkdir(parents=True, exist_ok=True)
        download.mkdir()
        (download / "root").symlink_to(root)
        debian_sid.unpack(download, *missing)
        listing.write_text(" ".join(unpacked + missing))
        shutil.rmtree(download)
    return root


def stand_ins(program: Path, library: Path, folder: Path) -> list[str | Path]:
    """Returns the loader's options that let a test program start although the SDK's library lacks some functions.

    rocBLAS has no products of 8-bit floats without Tensile, for example. The cases that call those then fail.
    """

    def symbols(file: Path, kind: str) -> set[str]:
        return set(subprocess.check_output(["nm", "-Dj", f"--{kind}-only", file], text=True).split())

    own = re.compile(rf"(_Z\d+)?{library.stem.removeprefix('lib')}_")
    missing = symbols(program, "undefined") - symbols(library, "defined") if library.exists() else set()
    if not (code := "".join(f"int {name}() {{ return 2; }}" for name in missing if own.match(name))):
        return []
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", folder / "missing.so"], input=code, text=True, check=True)
    return ["--preload", folder / "missing.so"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sdk", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="*", choices=SUITES, default=list(SUITES), help="with none, only summarize")
    parser.add_argument("--gfx", nargs="+", default=["gfx1030", "gfx906"], help="by default, waves of 32 and of 64")
    parser.add_argument("--cases", type=int, default=2, help="how many of each routine")
    parser.add_argument("--seconds", type=float, default=3, help="of CPU time with no new kernel, which end a case")
    parser.add_argument("--debian-libraries", action="store_true")
    options = parser.parse_args()
    sdk, folder = options.sdk.resolve(), options.folder.resolve()

    choice, libraries = folder / "libraries", "Debian's" if options.debian_libraries else "the SDK's"
    if options.only and choice.exists() and choice.read_text() != libraries:
        parser.error(f"{folder} was begun with {choice.read_text()} libraries")
    if options.only:
        folder.mkdir(parents=True, exist_ok=True)
        choice.write_text(libraries)

    os.environ |= {"GTEST_LISTENER": "PASS_LINE_IN_LOG", "ROCFFT_RTC_CACHE_PATH": str(folder / "rocfft.db")}
    os.environ["OMP_NUM_THREADS"] = "1"  # idle threads of the tests' reference code spin
    for name in options.only:
        suite = SUITES[name]
        packages = f"{suite.packages} {suite.libraries}" if options.debian_libraries else suite.packages
        root = unpack(folder / "packages", packages.split())
        (results := folder / "results" / name).mkdir(parents=True, exist_ok=True)
        for program in suite.programs(root / "usr/libexec/rocm", results, options.cases):
            loader = debian_sid.loader(root, sdk)
            if not options.debian_libraries:
                loader += stand_ins(program.path, sdk / f"lib/lib{name.lower()}.so", results)
            for target in options.gfx:
                (results / target).mkdir(exist_ok=True)
                emulator = [sdk / "bin/gpu-emulator", "--check", f"--suppress={SUPPRESSIONS}", target, "--"]
                command = [*emulator, *loader, program.path, *program.arguments]
                file = results / target / f"{program.path.name}.jsonl"
                Runner(program, command, file, options.seconds).run(options.cases)
    return int(summarize(folder / "results"))


if __name__ == "__main__":
    sys.exit(main())
