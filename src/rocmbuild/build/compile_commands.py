"""Gives a checkout the compile_commands.json of its build, for clangd."""

import contextlib
import os

from rocmbuild import migrate
from rocmbuild.build.job import Job
from rocmbuild.records import write_whole

_NAME = "compile_commands.json"


def link_compile_commands(job: Job) -> None:
    """Links a copy that names the checkout's files instead of the build's. An existing file of that name stays."""
    checkout = job.source.tree.folder
    copy, original = os.fsencode(job.source_dir), os.fsencode(checkout)
    with contextlib.suppress(OSError):  # a build does not fail for this
        write_whole(job.root / _NAME, (job.build_dir / _NAME).read_bytes().replace(copy, original))
        migrate.ignore_in_checkout(checkout, _NAME)
        (checkout / _NAME).symlink_to(job.root / _NAME)
