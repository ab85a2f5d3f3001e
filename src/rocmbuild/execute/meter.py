"""What a build has taken since its folder was empty. A long one is often interrupted and resumed."""

from pathlib import Path

from rocmbuild.host.process import Ended
from rocmbuild.model.recipe import Cost
from rocmbuild.records import Record, read_record, write_disposable
from rocmbuild.store.tree import remove, walk


class Meter:
    def __init__(self, folder: Path, starts_empty: bool) -> None:
        self._folder = folder
        self._file = folder / "spent.json"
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
        """None where the build reuses work that was not measured with it."""
        if not self._spent:
            return None
        return Cost(
            cpu_minutes=round(self._spent["cpu_seconds"] / 60, 3),
            memory_mb=self._spent["largest_process"] // 10**6,
            disk_mb=self._size() // 10**6,
        )

    def _size(self) -> int:
        return sum((self._folder / path).lstat().st_size for path in walk(self._folder))
