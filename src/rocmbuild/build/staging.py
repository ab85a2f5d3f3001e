"""What a staged tree must satisfy to become an artifact that works wherever the SDK is."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.build.job import Job
from rocmbuild.errors import BabsError, Reason
from rocmbuild.gpu.code_objects import targets_in
from rocmbuild.gpu.targets import serves
from rocmbuild.host.elf import host_libraries, read_linkage
from rocmbuild.model.recipe import PLACEHOLDER_PREFIX
from rocmbuild.sdk.generated import TARGET_LISTS
from rocmbuild.store.tree import remove, walk

_RESERVED = (".babs", "bin/env_rocm.sh", *TARGET_LISTS)


def tidy(job: Job) -> None:
    root = job.install_dir
    for cache in list(root.rglob("__pycache__")):
        remove(cache)
    for file in root.rglob("*.pc"):
        if not file.is_symlink():
            relative = os.fsencode(f"${{pcfiledir}}/{os.path.relpath(root, file.parent)}")
            text = file.read_bytes().replace(os.fsencode(root), relative)  # from `configure --prefix=$INSTALL_DIR`
            text = re.sub(rb"(?<![^=\sIL])" + PLACEHOLDER_PREFIX.encode(), relative, text)
            file.chmod(0o644)
            file.write_bytes(text)


def inspect(job: Job, private: list[Path]) -> list[str]:
    """Returns the host's files that the tree needs, or fails if it names one of the `private` folders."""
    root = job.install_dir
    names = "|".join(re.escape(str(folder)) for folder in (*private, PLACEHOLDER_PREFIX))
    baked = re.compile(os.fsencode(rf"(?<![\w.}}/)])({names})(?![\w.-])|-[IL]({names})/"))
    outside = [path for path in walk(job.destdir) if path.split("/")[0] not in (root.name, "wheel")]
    problems = [f"/{path} was installed outside the SDK" for path in outside]
    problems += [f"{path} is a name that babs keeps for itself" for path in _RESERVED if (root / path).exists()]
    needed, links = set(), set()
    for path in walk(root):
        file = root / path
        places: list[tuple[str, bytes]] = []
        if file.is_symlink():
            places = [("link", os.fsencode(file.readlink()))]
            links |= {str(file.readlink())} if file.readlink().is_absolute() and file.exists() else set()
        elif file.is_file() and (linkage := read_linkage(file)):
            places = [("run path", os.fsencode(folder)) for folder in linkage.run_paths]
            places += [("needed library", os.fsencode(name)) for name in linkage.needed]
            needed.update(linkage.needed)
            if linkage.executable_stack:
                problems.append(f"{path} asks for an executable stack; link it with -Wl,-z,noexecstack")
        elif file.is_file():
            places = list(_text_places(file))
        elif not file.is_dir():
            problems.append(f"{path} is not a file, folder or link")
        problems += [
            f"the {what} of {path} names {os.fsdecode(text.strip())}" for what, text in places if baked.search(text)
        ][:1]
    if problems:
        advice = "The SDK must work wherever it is put: use $ORIGIN in run paths, and relative paths elsewhere."
        raise BabsError(Reason.NOT_RELOCATABLE, "\n".join(problems[:10]), advice)
    own = {
        path.rpartition("/")[2]
        for files in (walk(root), *(part.files for part in job.dependencies.values()))
        for path in files
    }
    return sorted(links | {host_libraries()[name] for name in needed - own if name in host_libraries()})


def _text_places(file: Path) -> Iterator[tuple[str, bytes]]:
    with file.open("rb") as content:
        if file.suffix in (".cmake", ".pc"):
            yield from (("text", line) for line in content if not line.lstrip().startswith(b"#"))
        elif (line := content.readline(4096)).startswith(b"#!"):
            yield "#! line", line


def require_kernels(root: Path, patterns: list[str], targets: list[str]) -> None:
    files = [file for pattern in patterns for file in sorted(root.glob(pattern)) or [root / pattern]]
    for path in (file.relative_to(root) for file in files):
        try:
            with (root / path).open("rb") as file:
                held = targets_in(file)
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise BabsError(Reason.MISSING_KERNELS, f"{path}, named under `kernels`: {reason}") from error
        if lacking := [target for target in targets if not any(serves(code, target) for code in held)]:
            raise BabsError(
                Reason.MISSING_KERNELS,
                f"{path} holds no GPU code for {', '.join(lacking)}; it holds {', '.join(sorted(held)) or 'none'}",
                "Have the build follow GPU_TARGETS, or list the target under `unsupported` in the recipe.",
            )
