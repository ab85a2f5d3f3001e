"""Which of a checkout's files are source.

Upstream's .gitignore cannot decide that, since a new source file may match it. An ignored file is left out only if
it looks like a tool's output, or if .git/info/exclude names it.
"""

import os
import re
from functools import cache
from pathlib import Path

from rocmbuild.host.elf import MAGIC
from rocmbuild.host.git import EDITOR_FILES, Git
from rocmbuild.records import starts_with
from rocmbuild.store.tree import parents, walk

_OUTPUT_FILE = re.compile(
    r"(^|/)(\.[^/]*|tags|TAGS|core(\.\d+)?|cscope\.[^/]*|G(R?TAGS|PATH)|CMakeCache\.txt|CMakeUserPresets\.json)$"
    r"|\.(o|obj|lo|la|a|d|so(\.[\d.]+)?|gch|pch|gcda|gcno|hsaco|py[co]|whl|log|tmp|bak|sw.)$"
)
_OUTPUT_FOLDER = re.compile(r"\..*|_?build([-_.].*)?|cmake-build-.*|dist|CMakeFiles|node_modules|.*\.egg-info")
_OUTPUT_MARKS = ("CMakeCache.txt", "build.ninja", "config.status", "meson-info", "pyvenv.cfg", "CACHEDIR.TAG")


def source_files(folder: Path) -> list[str]:
    """Lists the source files, in nested repositories too. In a plain folder, all but tools' output is source."""
    if not (folder / ".git").exists():
        return _without_output(folder, [path for path in walk(folder) if not path.endswith("~")], [])
    git = Git(folder, reads_user_settings=True)
    never = [f"--exclude={pattern}" for pattern in EDITOR_FILES]
    listed = git.paths("ls-files", "--cached", "--others", "--exclude-standard", *never)
    own = [f"--exclude-from={file}" for file in [folder / ".git/info/exclude"] if file.is_file()]
    ignored = set(git.paths("ls-files", "--others", *never, *own)).difference(listed)
    files = []
    for path in dict.fromkeys([*listed, *_without_output(folder, sorted(ignored), listed)]):
        is_nested = path.endswith("/") or os.path.exists(f"{folder}/{path}/.git")  # noqa: PTH110 - pathlib is slow
        if is_nested and not (folder / path).is_symlink():
            files += [f"{path.removesuffix('/')}/{inner}" for inner in source_files(folder / path)]
        else:
            files.append(path)
    return files


def _without_output(root: Path, paths: list[str], sources: list[str]) -> list[str]:
    source_folders = {parent for path in sources for parent in parents(path)} if paths else set()

    @cache
    def is_output(folder: str) -> bool:
        if not folder or folder in source_folders:
            return False
        parent, _, name = folder.rpartition("/")
        if is_output(parent) or _OUTPUT_FOLDER.fullmatch(name):
            return True
        return any(os.path.lexists(root / folder / mark) for mark in _OUTPUT_MARKS)

    def is_source(path: str) -> bool:
        if is_output(path.rpartition("/")[0]) or _OUTPUT_FILE.search(path):
            return False
        return not is_output(path.removesuffix("/")) if (root / path).is_dir() else not _is_program(root / path)

    return list(filter(is_source, paths))


def _is_program(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK | os.X_OK) and starts_with(path, MAGIC)
