"""Gives a checkout the compile_commands.json of its build, for clangd."""

import contextlib
import os

from rocmbuild.build.job import Job
from rocmbuild.records import write_whole

_NAME = "compile_commands.json"


def link_compile_commands(job: Job) -> None:
    """It names the checkout's files in place of their copies. A file of that name that is there already stays."""
    checkout = job.source.tree.folder
    copy, original = os.fsencode(job.source_dir), os.fsencode(checkout)
    with contextlib.suppress(OSError):  # a build does not fail for this
        write_whole(job.root / _NAME, (job.build_dir / _NAME).read_bytes().replace(copy, original))
        if _NAME not in (excluded := checkout / ".git/info/exclude").read_text(errors="replace").split():
            with excluded.open("a") as file:
                file.write(f"\n{_NAME}\n")
        (checkout / _NAME).symlink_to(job.root / _NAME)
