"""times."""

from dataclasses import asdict
from typing import Annotated

import typer

from rocmbuild.build.compile_times import Work, read_times, unused_rules
from rocmbuild.build.launcher.settings import RETRIED
from rocmbuild.cli.common import Json, Name, open_context, project
from rocmbuild.display.screen import as_json, say, table
from rocmbuild.errors import BabsError, Reason, truncate_list


def times(
    name: Name, top: Annotated[int, typer.Option(min=1, help="How many lines to show.")] = 20, json: Json = False
) -> None:
    """Show which files took longest in a recipe's last build."""
    context = open_context()
    name = project(context, name)
    if not (work := read_times(context.workspace.builddir(name))):
        advice = f"`babs rebuild {name}` builds it here. With CCACHE_DISABLE=1, every file is really compiled."
        raise BabsError(Reason.NO_LOG, f"{name} has compiled nothing in this workspace's build folder", advice)
    if json:
        as_json([asdict(each) for each in work])
        return
    rows = [[f"{each.total:.1f}", f"{each.gpu_seconds:.1f}", _title(each)] for each in work[:top]]
    table(["seconds", "GPU code", "file"], rows, wrap_last=True)
    total, gpu = sum(each.total for each in work), sum(each.gpu_seconds for each in work)
    say(f"\nAll {len(work)} commands took {total:.0f} s, and {gpu:.0f} s of that went into GPU code.")
    if unused := unused_rules(context.workspace.builddir(name)):
        say(f"No file of this build fell under the rule for {truncate_list([', '.join(each) for each in unused])}.")
    if (log := context.workspace.log(name, "build")).exists() and RETRIED.encode() in log.read_bytes():
        say(f"A file {RETRIED}, which costs time. The notes in {log} say why.")


def _title(work: Work) -> str:
    return work.files[0] + (f" and {len(work.files) - 1} more" if work.files[1:] else "")
