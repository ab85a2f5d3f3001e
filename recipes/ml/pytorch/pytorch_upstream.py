"""Runs every operator of PyTorch's own list, forwards and backwards, and compares the device with the CPU.

An operator has `passed` if its values agree. It only `ran` if they cannot be compared, as when they are random.
The run fails if an operator fails that pytorch_operators.txt does not name, or if one that it names does not.
"""

import argparse
import multiprocessing
import os
import queue
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytorch_opinfo as opinfo


def serve(connection, log, options):
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    while True:
        name = connection.recv()
        try:
            connection.send(opinfo.check(name, options.device, options.dtype, options.samples))
        except Exception:
            connection.send(("failed", traceback.format_exc()))


class Worker:
    """Checks operators in another process, which it replaces after a failure, since the GPU may be left unusable."""

    def __init__(self, options):
        self.options, self.process = options, None

    def start(self):
        context = multiprocessing.get_context("spawn")
        self.log = tempfile.NamedTemporaryFile("r", errors="replace")  # noqa: SIM115 - stop() closes it
        self.connection, other_end = context.Pipe()
        self.process = context.Process(target=serve, args=(other_end, self.log.name, self.options), daemon=True)
        self.process.start()
        other_end.close()

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.join()
            self.log.close()
        self.process = None

    def check(self, name):
        if not self.process:
            self.start()
        try:
            self.connection.send(name)
            if self.connection.poll(self.options.timeout):
                verdict, details = self.connection.recv()
            else:
                verdict, details = "failed", f"it ran for more than {self.options.timeout} seconds"
        except (EOFError, ConnectionError):
            self.process.join()
            verdict, details = "failed", f"the process ended with status {self.process.exitcode}"
        messages = self.log.read()
        if verdict != "failed" and "gpu-emulator:" in messages:
            verdict, details = "failed", "the emulator found a mistake"
        if verdict == "failed":
            details += "\n" + messages
            self.stop()
        return verdict, details.strip()


def check_all(names, options):
    """Prints each result as it comes, and returns them all by name."""
    workers = queue.SimpleQueue()
    for _ in range(options.jobs):
        workers.put(Worker(options))

    def check(name):
        worker, start = workers.get(), time.monotonic()
        verdict, details = worker.check(name)
        workers.put(worker)
        line = f"{verdict:7} {name} ({time.monotonic() - start:.1f} s): {details}"
        print(line.replace("\n", "\n        ") + "\n", end="", flush=True)
        return verdict, details

    with ThreadPoolExecutor(options.jobs) as pool:
        results = dict(zip(names, pool.map(check, names), strict=True))
    for _ in range(options.jobs):
        workers.get().stop()
    return results


def count(verdicts):
    counts = Counter(verdicts)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in ("passed", "ran", "failed", "skipped"))


def summarise(results, known, options):
    """Prints the totals, and returns whether the failures are exactly the known ones."""
    print()
    for name, (verdict, details) in results.items():
        if verdict != "passed":
            print(f"{verdict:7} {name}: {known.get(name) or details.splitlines()[0]}")
    print(f"\n{len(results)} operators: {count(verdict for verdict, _ in results.values())}")
    upstream = [results[name][0] for name in results if opinfo.runs_upstream(name, options.device, options.dtype)]
    if upstream:
        share = (upstream.count("passed") + upstream.count("ran")) / len(upstream)
        print(f"{len(upstream)} that upstream runs on this device: {count(upstream)}; {share:.1%} passed or ran")
    surprises = [name for name, (verdict, _) in results.items() if (verdict == "failed") != (name in known)]
    for name in surprises:
        print(f"error: {name} " + ("is listed as a known failure, but did not fail" if name in known else "failed"))
    return not surprises


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cuda", "cpu"])
    parser.add_argument("operators", nargs="*", help="such as linalg.cholesky; by default, all")
    parser.add_argument("--dtype", help="only the operators that have this type; by default, float32 or else another")
    parser.add_argument("--samples", type=int, default=24, help="the most samples of an operator")
    parser.add_argument("--timeout", type=int, default=300, help="the most seconds for an operator")
    parser.add_argument("--jobs", type=int, default=os.environ.get("JOBS", "1"))
    options = parser.parse_intermixed_args()
    lines = Path(__file__).with_name("pytorch_operators.txt").read_text().splitlines()
    known = dict(line.split(": ", 1) for line in lines if line and not line.startswith("#"))
    if unknown := {*options.operators, *known} - opinfo.OPERATORS.keys():
        parser.error(f"PyTorch has no operator named {', '.join(sorted(unknown))}")
    names = options.operators or list(opinfo.OPERATORS)
    if options.dtype:
        names = [name for name in names if opinfo.has_dtype(name, options.device, options.dtype)]
    results = check_all(names, options)
    return 0 if summarise(results, known if options.device == "cuda" else {}, options) else 1


if __name__ == "__main__":
    sys.exit(main())
