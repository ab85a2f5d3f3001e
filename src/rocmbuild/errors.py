"""Errors that people are meant to read: what happened, and what to do next."""

import difflib
import errno
import re
from collections.abc import Iterable, Sequence
from enum import Enum
from pathlib import Path


class Reason(str, Enum):
    """Why a command failed. The values are stored in records and shown by `babs report`."""

    ARTIFACT_GONE = "artifact-gone"
    AWKWARD_PATH = "awkward-path"
    BAD_ARCHIVE = "bad-archive"
    BAD_KEY = "bad-key"
    BAD_WHEEL = "bad-wheel"
    BENCH_FAILED = "bench-failed"
    BUG = "bug"
    BUILD_FAILED = "build-failed"
    CACHE_REFUSED = "cache-refused"
    CACHE_UNREACHABLE = "cache-unreachable"
    CLUSTER_UNREACHABLE = "cluster-unreachable"
    CYCLE = "cycle"
    DAMAGED_DOWNLOAD = "damaged-download"
    DISK_FULL = "disk-full"
    DOWNLOAD_FAILED = "download-failed"
    DOWNLOAD_HASH_MISMATCH = "download-hash-mismatch"
    FAILED = "failed"
    FETCH_FAILED = "fetch-failed"
    FILE_COLLISION = "file-collision"
    FILE_EXISTS = "file-exists"
    FOREIGN_CHECKOUT = "foreign-checkout"
    GFX_UNSUPPORTED = "gfx-unsupported"
    GIT_FAILED = "git-failed"
    HOST_COMPILER_TOO_OLD = "host-compiler-too-old"
    INSTALL_DEPS_FAILED = "install-deps-failed"
    INVALID_FILE = "invalid-file"
    LOCAL_WORK = "local-work"
    MISSING_EXTRA = "missing-extra"
    MISSING_HOST_PACKAGE = "missing-host-package"
    MISSING_KERNELS = "missing-kernels"
    NEWER_FORMAT = "newer-format"
    NO_BASE_IMAGE = "no-base-image"
    NO_CACHE = "no-cache"
    NO_CHECKOUT = "no-checkout"
    NO_COMMAND = "no-command"
    NO_COMPILER = "no-compiler"
    NO_FILE = "no-file"
    NO_GPU = "no-gpu"
    NO_HIP = "no-hip"
    NO_LLVM = "no-llvm"
    NO_LOG = "no-log"
    NO_PREVIOUS_SDK = "no-previous-sdk"
    NO_PYTHON = "no-python"
    NO_PYTHON_PACKAGES = "no-python-packages"
    NO_REF = "no-ref"
    NO_REPOSITORY = "no-repository"
    NO_SDK = "no-sdk"
    NO_STAND_IN = "no-stand-in"
    NO_SUBDIR = "no-subdir"
    NO_TARGET = "no-target"
    NO_TORCH = "no-torch"
    NO_WORKER = "no-worker"
    NO_WORKSPACE = "no-workspace"
    NOT_RELOCATABLE = "not-relocatable"
    NOTHING_SHARED = "nothing-shared"
    OUT_OF_MEMORY = "out-of-memory"
    PATCH_DOES_NOT_APPLY = "patch-does-not-apply"
    PREFIX_CONFLICT = "prefix-conflict"
    PREFIX_NOT_WRITABLE = "prefix-not-writable"
    PUSH_FAILED = "push-failed"
    RECIPE_EXISTS = "recipe-exists"
    SDK_DIFFERS = "sdk-differs"
    SDK_MISCOMPUTES = "sdk-miscomputes"
    SOURCE_CHANGING = "source-changing"
    STAND_IN_REFUSED = "stand-in-refused"
    STILL_NEEDED = "still-needed"
    SYSTEM_ERROR = "system-error"
    UNKNOWN_NAME = "unknown-name"
    UNKNOWN_RELEASE = "unknown-release"
    UPDATE_FAILED = "update-failed"
    VENV_FAILED = "venv-failed"
    WORKER_LOST = "worker-lost"
    WRONG_CALL = "wrong-call"


EXHAUSTED = (Reason.DISK_FULL, Reason.OUT_OF_MEMORY)


class BabsError(Exception):
    exit_status = 1
    log: Path | None = None
    cause: str | None = None  # what `explain` found in the log

    def __init__(self, reason: Reason, message: str, advice: str = "") -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.advice = advice

    def __reduce__(self) -> tuple[object, ...]:
        """Makes the error picklable, so that a cluster's worker can send it back."""
        return BabsError, (self.reason, self.message), {**vars(self), "exit_status": self.exit_status}


class UsageError(BabsError):
    """The command line or one of the user's files is invalid."""

    exit_status = 2


class Stopped(Exception):
    """Work ended early because the run was interrupted, or because other work failed."""


def closest(word: str, choices: Iterable[str]) -> str | None:
    """Returns the choice that `word` is probably a typo or an abbreviation of, if there is one."""
    word, spelled = word.lower(), {choice.lower(): choice for choice in choices}
    begun = [choice for choice in spelled if len(word) >= 3 and choice.startswith(word)]
    close = [
        *difflib.get_close_matches(word, spelled, n=1, cutoff=0.8),
        *(choice for choice in spelled if sorted(choice) == sorted(word)),
        *(choice for choice in spelled if len(choice) == len(word) > 3 and sum(map(str.__ne__, choice, word)) == 1),
        *(begun if len(begun) == 1 else []),
    ]
    return spelled[close[0]] if close else None


def nearest(word: str, choices: Iterable[str]) -> str:
    """Returns a sentence that suggests the closest choice, or else lists the choices."""
    choices = sorted(set(choices))
    if close := closest(word, choices):
        return f"Did you mean '{close}'?"
    return f"Choose from: {truncate_list(choices, 12)}." if choices else ""


def truncate_list(items: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def without_credentials(text: str) -> str:
    """Blanks the login, query and fragment of each URL. After `user:`, a password may hold even `/` and `@`."""
    text = re.sub(r"(?<=://)(?:[^/\s:]*:\S*|[^/\s]+)@", "***@", text)
    return re.sub(r"(://[^\s?#]*[?#])[^\s'\"]+", r"\1***", text)


def only_host(url: str) -> str:
    """Blanks a URL's login, path, query and fragment. Some services put a token in the path."""
    url = re.sub(r"(?s)(?<=://).*@", "***@", url)
    return re.sub(r"(?s)(://[^/?#]*[/?#]).+", r"\1***", url)


def from_os_error(error: OSError) -> BabsError:
    where = f"{error.filename}: " if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return disk_full(f"{where}{error.strerror}")
    return BabsError(Reason.SYSTEM_ERROR, f"{where}{error.strerror or error}")


def disk_full(message: str) -> BabsError:
    advice = "The disk is full. Free up space (`babs gc` and `babs clean` help), then run the command again."
    return BabsError(Reason.DISK_FULL, message, advice)
