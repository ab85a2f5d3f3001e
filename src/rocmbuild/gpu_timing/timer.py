"""The process that has torch. A case that kills it is recorded, and the next one gets a new process."""

import contextlib
import json
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from rocmbuild.errors import BabsError, Reason
from rocmbuild.records import Record


class Timer:
    def __init__(self, python: Path | str, env: Mapping[str, str]) -> None:
        self._command = [python, Path(__file__).with_name("timing.py")]
        self._env = env
        self.description = self._start()

    def time(self, case: Record) -> Record:
        assert self._child.stdin and self._child.stdout
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(case), file=self._child.stdin, flush=True)
        answer: Record = json.loads(self._child.stdout.readline() or "{}")
        if not answer:
            was_killed = self._child.wait() == -signal.SIGKILL
            answer = {"status": "out-of-memory" if was_killed else "failed", "error": self._last_error()}
        if answer["status"] != "ok":  # after a GPU error a process is of no more use
            self.close()
            self._start()
        return answer

    def close(self) -> None:
        self._child.kill()
        self._child.communicate()
        self._stderr.close()

    def _start(self) -> Record:
        self._stderr = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._child = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._stderr, env=self._env, text=True
        )
        assert self._child.stdout
        if not (line := self._child.stdout.readline()).startswith("{"):
            self._child.wait()
            raise no_torch(f"{self._command[0]} cannot use torch and torchvision: {self._last_error()}")
        return dict(json.loads(line))

    def _last_error(self) -> str:
        self._stderr.seek(0)
        return self._stderr.read().strip().rpartition("\n")[2] or f"exit status {self._child.returncode}"


def no_torch(message: str) -> BabsError:
    return BabsError(Reason.NO_TORCH, message, "Run `babs build pytorch`, or name another Python with --python.")
