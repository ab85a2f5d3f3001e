"""The table of commands. Each is imported and set up only when it is called, which keeps a no-op build quick."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from rocmbuild.babs_sh import flags as babs_sh
from rocmbuild.cli.completing import install_completion
from rocmbuild.errors import Reason, UsageError, closest

# The sections of the help. Each maps a command to its function in this package.
SECTIONS = {
    "Set up": {
        "init": "config.init",
        "configure": "config.configure",
        "deps": "config.deps",
        "update": "config.update",
        "completion": "help.completion",
    },
    "Build": {
        "fetch": "fetch.fetch",
        "checkout": "fetch.checkout",
        "apply-patches": "fetch.apply_patches",
        "build": "build.build",
        "install": "build.build",
        "test": "testing.test",
    },
    "Work on a project": {
        "rebuild": "build.rebuild",
        "shell": "develop.shell",
        "save-patches": "develop.save_patches",
        "log": "develop.log",
        "times": "times.times",
        "clean": "develop.clean",
        "import": "importing.import_recipe",
    },
    "Query": {"status": "query.status", "why": "query.why", "list": "query.list_recipes", "graph": "query.graph"},
    "Use the SDK": {
        "env": "sdk.env",
        "run": "running.run",
        "profile": "profiling.profile",
        "venv": "sdk.venv",
        "verify": "sdk.verify",
        "uninstall": "sdk.uninstall",
        "rollback": "sdk.rollback",
        "gc": "sdk.gc",
        "export": "export.export",
        "bench": "bench.bench",
    },
    "Diagnose": {
        "doctor": "health.doctor",
        "kernels": "diagnose.kernels",
        "explain": "diagnose.explain",
        "report": "diagnose.report",
        "help": "help.show_help",
    },
}
_COMMANDS = {name: place for section in SECTIONS.values() for name, place in section.items()}
_GLOBAL_OPTIONS = ("workspace_folder", "debug")
# Advice for the commands that other package managers have, and babs does not.
_INSTEAD = {
    "remove": "`babs uninstall` removes recipes.",
    "search": "`babs list` shows every recipe.",
    "info": "`babs list NAME` and `babs why NAME` describe a recipe.",
    "upgrade": "`babs update`, then `babs build`.",
    "version": "`babs --version` prints it.",
}


def _row(parameter: Any) -> tuple[str, str]:
    """Returns the help's two columns for an argument or a flag. Typer's own would show Python's types."""
    name = parameter.metavar or (parameter.name.upper() if getattr(parameter, "min", None) is None else "N")
    default = f"[default: {parameter.default}]" if parameter.default else ""
    text = f"{parameter.help or ''} {default}".strip()
    if parameter.param_type_name == "option":
        flags = ", ".join(sorted(parameter.opts, key=len))
        return flags if parameter.is_flag else f"{flags} {name}", text
    return ("{}" if parameter.required else "[{}]").format(f"{name}..." if parameter.nargs == -1 else name), text


class _PlainHelp(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_row(each)[0] for each in self.params if each.param_type_name == "argument")]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Arguments and flags"):
            formatter.write_dl(list(map(_row, self.get_params(ctx))))
        if isinstance(self, TyperGroup):
            self.format_commands(ctx, formatter)


class _PlainGroup(TyperGroup):
    format_options = _PlainHelp.format_options


class Commands(TyperGroup):
    """click's types are `Any` here, because some versions of typer have their own copy of it."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.commands and (app := _app_of(cmd_name)):
            command = self.commands[cmd_name] = typer.main.get_command(app)
            for each in (command, *getattr(command, "commands", {}).values()):
                each.params += [option for option in self.params if option.name in _GLOBAL_OPTIONS]
        return self.commands.get(cmd_name)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        next(option for option in self.params if option.name == "install_completion").callback = install_completion
        is_flag = bool(args) and args[0] in babs_sh.FLAGS
        return super().parse_args(ctx, ["--", *args] if is_flag else args)  # so that `-b --help` is build's help

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if not self.get_command(ctx, args[0]) and not ctx.resilient_parsing:
            raise unknown_command(args[0])
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:13}", self.get_command(ctx, name).help.split("\n")[0]) for name in section]
                )


def unknown_command(typed: str) -> UsageError:
    near = closest(typed, [*babs_sh.FLAGS, "--version", "--help", "--debug"] if typed.startswith("-") else _COMMANDS)
    advice = _INSTEAD.get(typed) or (f"Did you mean '{near}'?" if near else "`babs help` lists the commands.")
    return UsageError(Reason.WRONG_CALL, f"unknown command '{typed}'", advice)


def _app_of(name: str) -> typer.Typer | None:
    app = typer.Typer(name=name, cls=_PlainGroup, add_completion=False, rich_markup_mode=None)
    if name in babs_sh.FLAGS:
        settings = {"allow_extra_args": True, "ignore_unknown_options": True}
        app.command(name, context_settings=settings, add_help_option=False)(_run_flag)
    elif name == "bench":
        app.callback(invoke_without_command=True)(_load(_COMMANDS[name]))
        app.command(cls=_PlainHelp)(_load("bench.compare"))
        app.command(cls=_PlainHelp)(_load("bench.products"))
    elif name in _COMMANDS:
        # What follows the program that `run` or `profile` starts is that program's.
        settings = {"allow_interspersed_args": name not in ("run", "profile")}
        app.command(name, cls=_PlainHelp, context_settings=settings)(_load(_COMMANDS[name]))
    else:
        return None
    return app


def _load(place: str) -> Callable[..., None]:
    module, _, function = place.partition(".")
    return getattr(import_module(f"rocmbuild.cli.{module}"), function)  # type: ignore[no-any-return]


def _run_flag(ctx: typer.Context) -> None:
    """Runs the commands that a flag of babs.sh stands for."""
    root: Any = ctx.find_root()
    for name, *arguments in babs_sh.translate(str(ctx.info_name), ctx.args):
        command = root.command.get_command(root, name)
        with command.make_context(name, arguments, parent=root) as context:
            command.invoke(context)
