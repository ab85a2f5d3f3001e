"""The `babs` command: its global options, and how it ends."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from rocmbuild import metadata
from rocmbuild.babs_sh import flags as babs_sh
from rocmbuild.cli import bench, build, config, develop, diagnose, export, fetch, query, sdk
from rocmbuild.cli.common import invocation
from rocmbuild.display.screen import complain, say
from rocmbuild.errors import BabsError, Reason, UsageError, from_os_error, nearest
from rocmbuild.host.process import stopping

COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    "Set up": {"init": config.init, "configure": config.configure, "deps": config.deps, "update": config.update},
    "Phases": {
        "fetch": fetch.fetch,
        "checkout": fetch.checkout,
        "apply-patches": fetch.apply_patches,
        "build": build.build,
        "install": build.build,
    },
    "One project": {
        "rebuild": build.rebuild,
        "shell": develop.shell,
        "save-patches": develop.save_patches,
        "log": develop.log,
        "clean": develop.clean,
        "import": develop.import_recipe,
    },
    "Look": {
        "status": query.status,
        "why": query.why,
        "list": query.list_recipes,
        "graph": query.graph,
        "kernels": diagnose.kernels,
        "report": diagnose.report,
    },
    "The SDK": {
        "env": sdk.env,
        "run": sdk.run,
        "venv": sdk.venv,
        "verify": sdk.verify,
        "uninstall": sdk.uninstall,
        "rollback": sdk.rollback,
        "gc": sdk.gc,
        "export": export.export,
        "bench": bench.bench,
    },
    "Trouble": {"doctor": diagnose.doctor, "explain": diagnose.explain},
}
# Inside a git hook these point at another repository, and every git that babs runs would follow them.
_GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


def _global_options(
    folder: Annotated[
        Path | None, typer.Option("-C", help="The workspace. By default, the nearest with a babs.yaml.")
    ] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks.")] = False,
    version: Annotated[bool, typer.Option("--version", "-v", help="Print the version.")] = False,
) -> None:
    """Build AMD's ROCm stack from source. Start with `babs build`. The flags of babs.sh work too."""


def _app(only: str) -> typer.Typer:
    app = typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_global_options)  # for --help; _without_global_options reads them
    for panel, commands in COMMANDS.items():
        for name, command in commands.items():
            if only not in (name, "-h", "--help"):
                continue  # setting up each command takes time
            if command is bench.bench:
                group = typer.Typer(callback=command, invoke_without_command=True)
                group.command()(bench.compare)
                app.add_typer(group, name=name, rich_help_panel=panel)
            else:
                settings = {"allow_interspersed_args": name != "run"}
                app.command(name, rich_help_panel=panel, context_settings=settings)(command)
    return app


def _without_global_options(arguments: list[str]) -> list[str]:
    """Takes -C and --debug from anywhere before a command that belongs to someone else."""
    rest: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--" or (rest == ["run"] and not word.startswith("-")):
            return [*rest, word, *words]
        if word == "--debug":
            invocation.debug = True
        elif word.startswith("-C"):
            if not (folder := word[2:] or next(words, "")):
                raise UsageError(Reason.WRONG_CALL, "-C needs a folder")
            invocation.folder = Path(folder).expanduser()
        else:
            rest.append(word)
    return rest


def _run(arguments: list[str]) -> int:
    known = [name for commands in COMMANDS.values() for name in commands] + ["-h", "--help"]
    for line in babs_sh.translate(_without_global_options(arguments)):
        if line[0] in ("-v", "--version"):
            say(f"babs {metadata.version()}")
            return 0
        if line[0] not in known:
            raise UsageError(
                Reason.WRONG_CALL,
                f"unknown command '{line[0]}'",
                nearest(line[0], [*known, *babs_sh.FLAGS, "--version"]),
            )
        try:
            _app(only=line[0])(line, prog_name="babs")
        except SystemExit as ended:
            if ended.code:
                return int(ended.code)
    return 0


class _Interrupted(BaseException):
    """Not KeyboardInterrupt, which typer and others catch for themselves."""


def _interrupt(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)  # a second one ends babs at once
    stopping.set()
    raise _Interrupted


def main() -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _interrupt)
    for name in _GIT_LOCATIONS:
        os.environ.pop(name, None)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            sys.exit(_run(sys.argv[1:]))
        finally:
            invocation.progress.close()
            gc.freeze()  # or Python sweeps every module on its way out
    except _Interrupted:
        print("Interrupted. Run the command again to go on from here.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        if invocation.debug:
            raise
        complain(problem := _as_problem(error))
        sys.exit(problem.exit_status)


def _as_problem(error: Exception) -> BabsError:
    if isinstance(error, BabsError):
        return error
    if isinstance(error, OSError):
        return from_os_error(error)
    return BabsError(
        Reason.BUG, f"babs failed unexpectedly: {error!r}", "Run it again with --debug, and report the traceback."
    )
