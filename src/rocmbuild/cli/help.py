"""help and completion."""

from typing import Annotated, Any, Literal

import typer

from rocmbuild.cli.commands import unknown_command
from rocmbuild.cli.completing import completion_script
from rocmbuild.display.screen import verbatim

Shell = Literal["bash", "zsh", "fish"]


def show_help(ctx: typer.Context, name: Annotated[str | None, typer.Argument(metavar="COMMAND")] = None) -> None:
    """List the commands, or show one command's flags."""
    root: Any = ctx.find_root()
    if not name:
        verbatim(root.get_help())
    elif command := root.command.get_command(root, name):
        command.make_context(name, ["--help"], parent=root)
    else:
        raise unknown_command(name)


def completion(shell: Annotated[Shell, typer.Argument(metavar="SHELL", help="bash, zsh or fish.")]) -> None:
    """Print a shell's completion script.

    In bash or zsh: source <(babs completion bash). In fish: babs completion fish | source.
    """
    verbatim(completion_script(shell))
