"""The libraries' own tests, as Debian builds them, and how `sweep.py` takes a sample of every routine's cases."""

import mmap
import random
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# A race needs two waves of 64, and an emulated GPU is slow.
SIZES = range(65, 301)


@dataclass
class Program:
    """A program of GoogleTest. `routine_of` takes a case's line of the listing, and gives None to leave it out."""

    path: Path
    arguments: list[str] = field(default_factory=list)
    routine_of: Callable[[str], str | None] = lambda line: line.split()[0]
    size_of: Callable[[str], int] = lambda line: 0
    folder: Path | None = None
    listing = ("--gtest_list_tests",)
    case_started = re.compile(r"\[ RUN +\] (\S+)")
    case_failed = re.compile(r"\[  FAILED  \] .* ms\)")

    def cases(self, listed: str, count: int) -> list[str]:
        lines, suite = [], ""
        for line in listed.splitlines():
            if re.match(r"\S+\.( +#|$)", line):
                suite = line.split()[0]
            elif suite and line.startswith("  ") and "DISABLED" not in suite + line:
                lines.append(suite + line.strip())
        named = ((routine, self.size_of(line), line.split()[0]) for line in lines if (routine := self.routine_of(line)))
        return sample(named, count)

    def only(self, cases: list[str]) -> list[str]:
        return [f"--gtest_filter={':'.join(cases)}"]


class GgmlProgram(Program):
    """Its smallest unit is an operation with all its cases."""

    listing = ("--list-ops",)
    case_started = re.compile(r"  ([A-Z][A-Z0-9_]+)\(")
    case_failed = re.compile(r".*FAIL")

    def cases(self, listed: str, count: int) -> list[str]:
        return re.findall(r"^  ([A-Z][A-Z0-9_]+)$", listed, re.MULTILINE)

    def only(self, cases: list[str]) -> list[str]:
        return ["-b", "ROCm0", "-o", ",".join(cases)]


def sample(cases: Iterable[tuple[str, int, T]], count: int) -> list[T]:
    """`count` of each routine's cases, from those whose size is in SIZES or else nearest to it."""
    by_routine = defaultdict(list)
    for routine, size, case in cases:
        by_routine[routine].append((max(SIZES.start - size, size - SIZES.stop, 0), case))
    chosen = []
    for routine, sized in by_routine.items():
        random.Random(routine).shuffle(sized)
        chosen += [case for _, case in sorted(sized, key=lambda each: each[0])[:count]]
    return chosen


def sample_records(
    source: Path, copy: Path, signature: bytes, count: int, read: Callable[[bytes], tuple[str, int] | None]
) -> list[str]:
    """rocBLAS and rocSPARSE read their cases from a file: a pattern between two signatures, then a record for each."""
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        first = data.find(signature) + len(signature)
        size = first - 2 * len(signature)
        found = ((*case, at) for at in range(first, len(data), size) if (case := read(data[at : at + size])))
        copy.write_bytes(data[:first] + b"".join(data[at : at + size] for at in sample(found, count)))
    return ["--data", str(copy)]


def _texts(layout: str, record: bytes, offset: int = 0) -> list[str]:
    return [text.rstrip(b"\0").decode() for text in struct.unpack_from(layout, record, offset)]


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"-?\d+", text)]


def rocblas(tests: Path, folder: Path, count: int) -> Iterator[Program]:
    def read(record: bytes) -> tuple[str, int] | None:  # see clients/include/rocblas_arguments.hpp
        function, category = _texts("64s64x64s", record)
        alpha, *sizes, batch_count = struct.unpack_from("d80x3q64xq", record, 256)
        if function in ("logging", "multiheaded") or "bad_arg" in function:
            return None  # these check no result, and pass memory that they have not written
        if category in ("quick", "pre_checkin") and alpha and 0 < batch_count <= 5 and min(sizes) > 0:
            return function, max(sizes)
        return None

    cases = tests / "../../share/librocblas4-tests/data/rocblas_gtest.data"
    arguments = sample_records(cases, folder / "cases", b"ROCblas\0", count, read)
    yield Program(tests / "librocblas4-tests/rocblas-test", arguments)


def rocsparse(tests: Path, folder: Path, count: int) -> Iterator[Program]:
    """A heap error in csrgemm_reuse with an empty result is the test's own: it passes a null pointer to memcpy."""

    def read(record: bytes) -> tuple[str, int] | None:  # see clients/include/rocsparse_arguments.hpp
        matrix_file, function, category, gpu = _texts("128s64s64x32s32s", record, 411)
        if category in ("quick", "pre_checkin") and (matrix_file, gpu) == ("*", "all") and "bad_arg" not in function:
            sizes = struct.unpack_from("3i", record)
            return function, max(sizes) if min(sizes[:2]) else 0
        return None

    cases = tests / "../../share/librocsparse1-tests/data/rocsparse_test.data"
    arguments = sample_records(cases, folder / "cases", b"ROCsparse\0", count, read)
    yield Program(tests / "librocsparse1-tests/rocsparse-test", arguments)


def rocsolver(tests: Path, folder: Path, count: int) -> Iterator[Program]:
    def routine_of(line: str) -> str | None:
        """The sparse routines read their matrices from files. Up to 64 rows, many routines have other kernels."""
        size, leading_dimension, *_ = *_numbers(line.partition("#")[2]), 0, 0
        if not line.startswith("checkin_lapack/") or "CSR" in line or size <= 0 or leading_dimension < 0:
            return None
        return line.partition(".")[0] + (" small" if size <= 64 else "")

    def size_of(line: str) -> int:
        """Most of these tests stop at 50 rows, and their largest are the best there are."""
        return next(iter(_numbers(line.partition("#")[2])), 0)

    yield Program(tests / "librocsolver0-tests/rocsolver-test", routine_of=routine_of, size_of=size_of)


def rocfft(tests: Path, folder: Path, count: int) -> Iterator[Program]:
    def size_of(line: str) -> int:
        """Transforms of a few thousand points count as being of a good size."""
        points = 1
        for part in re.findall(r"_(?:len|batch)((?:_\d+)+)", line):
            for number in _numbers(part):
                points *= number
        return points // 32

    def routine_of(line: str) -> str | None:
        return line.partition("/")[0] if "vs_fftw" in line and size_of(line) < 4096 else None

    yield Program(tests / "librocfft0-tests/rocfft-test", ["--seed", "0"], routine_of, size_of)


_LEFT_OUT = re.compile(
    "Large(Ind|Siz)|Over4G"  # these fill gigabytes
    "|TextureCache"  # textures are not emulated
    "|Shared128Bits|OrderedBlockId"  # the tests' own kernels race on purpose, and wait on unwritten flags
)


def _programs_in(package: str) -> Callable[[Path, Path, int], Iterator[Program]]:
    def routine_of(line: str) -> str | None:
        """Typed and parameterised tests differ in a number beside a slash."""
        name = line.split()[0]
        return None if _LEFT_OUT.search(name) else re.sub(r"\d+/|/\d+", "", name)

    return lambda tests, folder, count: (
        Program(path, routine_of=routine_of) for path in sorted((tests / package).glob("test_*"))
    )


def ggml(tests: Path, folder: Path, count: int) -> Iterator[Program]:
    back_ends = tests / "../../lib/x86_64-linux-gnu/ggml/backends0"
    yield GgmlProgram(tests / "../x86_64-linux-gnu/ggml/test-backend-ops", folder=back_ends)


@dataclass(frozen=True)
class Suite:
    programs: Callable[[Path, Path, int], Iterator[Program]]
    packages: str
    libraries: str = ""  # Debian's own builds, which lack our patches, with what they link to


_LAPACK = "libblas3 liblapack3 libgfortran5 libquadmath0"
_ROCBLAS = "librocblas4 libroctx64-4"
_ROCSOLVER = f"librocsolver0 librocsparse1 libfmt11 {_ROCBLAS}"
SUITES = {
    "rocBLAS": Suite(rocblas, f"librocblas4-tests librocblas4-tests-data librocm-smi64-1 libgomp1 {_LAPACK}", _ROCBLAS),
    "rocSOLVER": Suite(rocsolver, f"librocsolver0-tests libfmt11 {_LAPACK}", _ROCSOLVER),
    "rocSPARSE": Suite(rocsparse, "librocsparse1-tests librocsparse1-tests-data libgomp1", f"librocsparse1 {_ROCBLAS}"),
    "rocFFT": Suite(
        rocfft,
        "librocfft0-tests libfftw3-double3 libfftw3-single3 libgomp1",
        "librocfft0 libsqlite3-0 libhiprand1 librocrand1",
    ),
    "rocRAND": Suite(_programs_in("librocrand1-tests"), "librocrand1-tests", "librocrand1"),
    "rocPRIM": Suite(_programs_in("librocprim-tests"), "librocprim-tests"),
    "ggml": Suite(ggml, "libggml0 libggml0-backend-hip libgomp1", f"libhipblas2 {_ROCSOLVER}"),
}
