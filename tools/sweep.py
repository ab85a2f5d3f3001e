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
    cpu_limit: float  # seconds for each case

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
        command = [*self.command, *self.program.only(cases)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
        case, output = None, ""
        with subprocess.Popen(command, cwd=self.program.folder, **pipes) as launcher:
            watch = Watch(launcher, self.cpu_limit)
            for line in launcher.stdout:
                if (started := self.program.case_started.match(line)) and started[1] != case:
                    self._save(case, output)
                    case, output = started[1], ""
                    watch.restart()
                output += line
        has_finished = bool(re.search(r"tests? from .* ran\.|backends passed", output))
        if not (case or has_finished or watch.has_fired):
            sys.exit(f"{self.program.path.name} did not start:\n{output}")
        self._save(case or cases[0], output, "cut short" if watch.has_fired else None if has_finished else "crashed")
        if has_finished:
            for unseen in set(cases) - set(read_results(self.results)):
                self._save(unseen, "", "skipped")

    def _save(self, case: str | None, output: str, outcome: str | None = None) -> None:
        if not case:
            return
        if not outcome:
            outcome = "skipped" if "[  SKIPPED ]" in output else "passed"
        if self.program.case_failed.search(output):
            outcome = "failed"
        with self.results.open("a") as file:
            print(json.dumps({"case": case, "outcome": outcome, "output": output[-100_000:]}), file=file)


class Watch:
    """Ends a program when one case has taken too much CPU time. The program's start may take four times as long."""

    def __init__(self, launcher: subprocess.Popen[str], limit: float) -> None:
        self.launcher, self.limit, self.used, self.deadline, self.has_fired = launcher, limit, 0.0, 4 * limit, False
        threading.Thread(target=self._watch, daemon=True).start()

    def restart(self) -> None:
        self.deadline = self.used + self.limit

    def _watch(self) -> None:
        try:
            while not (children := psutil.Process(self.launcher.pid).children()):
                time.sleep(0.2)
            while self.used < self.deadline:
                time.sleep(0.2)
                self.used = sum(children[0].cpu_times()[:2])
            self.has_fired = True
            children[0].kill()
        except psutil.NoSuchProcess:
            pass


def read_results(file: Path) -> dict[str, dict[str, str]]:
    """By case. ggml's operations take turns, and so have several lines each."""
    results = {}
    for result in map(json.loads, file.read_text().split("\n")[:-1] if file.exists() else []):
        merged = results.setdefault(result["case"], {"outcome": "passed", "output": ""})
        merged["output"] += result["output"]
        if result["outcome"] != "passed":
            merged["outcome"] = result["outcome"]
    return results


def summarize(folder: Path) -> bool:
    """Prints what has been run, and one report for each mistake. Returns whether there is any."""
    suppressed = [line for line in SUPPRESSIONS.read_text().splitlines() if line and line[0] != "#"]
    outcomes, findings = defaultdict(Counter), {}
    for file in sorted(folder.glob("*/*/*.jsonl")):
        library, target = file.parts[-3:-1]
        for case, result in read_results(file).items():
            outcomes[f"{library} on {target}"][result["outcome"]] += 1
            for report in REPORT.finditer(result["output"]):
                kind = next((kind for start, kind in KINDS.items() if report[1].startswith(start)), "stopped")
                if not any(fnmatchcase(f"{kind} {report[2]}", pattern) for pattern in suppressed):
                    lines = frozenset(re.findall(r"source: +(\S+)", report[0]))
                    template = re.split("[<(]", report[2].replace("(anonymous namespace)", ""))[0]
                    findings.setdefault((kind, template, lines), f"{library} on {target}, {case}:\n{report[0]}")
    print(*findings.values(), sep="\n")
    for run, counts in outcomes.items():
        print(f"{run}: {', '.join(f'{count} {outcome}' for outcome, count in counts.most_common())}")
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sdk", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="*", choices=SUITES, default=list(SUITES), help="with none, only summarize")
    parser.add_argument("--gfx", nargs="+", default=["gfx1030", "gfx906"], help="by default, waves of 32 and of 64")
    parser.add_argument("--cases", type=int, default=2, help="how many of each routine")
    parser.add_argument("--seconds", type=float, default=30, help="of CPU time, after which a case is cut short")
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
            for target in options.gfx:
                (results / target).mkdir(exist_ok=True)
                emulator = [sdk / "bin/gpu-emulator", "--check", f"--suppress={SUPPRESSIONS}", target, "--"]
                command = [*emulator, *debian_sid.loader(root, sdk), program.path, *program.arguments]
                file = results / target / f"{program.path.name}.jsonl"
                Runner(program, command, file, options.seconds).run(options.cases)
    return int(summarize(folder / "results"))


if __name__ == "__main__":
    sys.exit(main())
