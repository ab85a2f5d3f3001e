"""Measures the time, memory and disk of a build. The sum carries over when an interrupted build is resumed."""

from rocmbuild.build.compile_times import read_times
from rocmbuild.build.job import Job
from rocmbuild.host.process import Ended
from rocmbuild.model.recipe import Cost
from rocmbuild.records import Record, read_record, write_disposable
from rocmbuild.store.tree import remove, size_of

_FEW_HITS = 0.25  # for each miss; even an empty ccache serves what a build compiles twice


class Meter:
    def __init__(self, job: Job, starts_empty: bool) -> None:
        self._folder = job.root
        self._ccache_log = job.ccache_log
        self._file = job.root / "spent.json"
        self._spent: Record = {"cpu_seconds": 0, "largest_process": 0} if starts_empty else read_record(self._file)

    def __enter__(self) -> "Meter":
        remove(self._file)  # if babs is killed, the sum would be short
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error and self._spent:
            write_disposable(self._file, self._spent)

    def add(self, step: Ended) -> None:
        if self._spent:
            self._spent["cpu_seconds"] += step.cpu_seconds
            self._spent["largest_process"] = max(self._spent["largest_process"], step.largest_process)

    def total(self) -> Cost | None:
        """Returns the build's cost, or None if it reused work that was not measured with it."""
        lines = self._ccache_log.read_bytes().splitlines() if self._ccache_log.exists() else []
        hits = sum(line.endswith(b"_cache_hit") for line in lines)
        if not self._spent or hits > _FEW_HITS * lines.count(b"cache_miss"):
            return None
        return Cost(
            cpu_minutes=round(self._spent["cpu_seconds"] / 60, 3),
            gpu_minutes=round(sum(work.gpu_seconds for work in read_times(self._folder)) / 60, 3),
            memory_mb=self._spent["largest_process"] // 10**6,
            disk_mb=size_of(self._folder) // 10**6,
        )
