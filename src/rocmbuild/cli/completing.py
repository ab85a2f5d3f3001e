"""Shell completion. It reads only file names, so that a key press runs nothing and never fails."""

import contextlib
import os
from pathlib import Path
from typing import Any

import typer

from rocmbuild.display.screen import say
from rocmbuild.errors import Reason, UsageError
from rocmbuild.gpu.targets import known_targets
from rocmbuild.records import write_whole
from rocmbuild.workspace.paths import BUNDLED, Workspace
from rocmbuild.yamlfile import read_data

_SCRIPT_FILES = {
    "bash": ".bash_completions/babs.sh",
    "zsh": ".zfunc/_babs",
    "fish": ".config/fish/completions/babs.fish",
}


def completion_script(shell: str) -> str:
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    return get_completion_script(prog_name="babs", complete_var="_BABS_COMPLETE", shell=shell)


def install_completion(ctx: Any, _: object, is_asked: bool) -> None:
    """Replaces typer's installer, which decodes the shell's start-up file and writes all of it anew."""
    if not is_asked or ctx.resilient_parsing:
        return
    import shellingham

    shell = ""
    with contextlib.suppress(shellingham.ShellDetectionFailure):
        shell = shellingham.detect_shell()[0]
    if shell not in _SCRIPT_FILES:
        advice = "`babs completion SHELL` prints the script for one of them."
        raise UsageError(Reason.WRONG_CALL, "--install-completion must be run from bash, zsh or fish", advice)
    write_whole(script := Path.home() / _SCRIPT_FILES[shell], f"{completion_script(shell)}\n".encode())
    if shell == "bash":
        _add_line(Path.home() / ".bashrc", "source '{}'".format(str(script).replace("'", "'\\''")))
    elif shell == "zsh":
        _add_line(Path.home() / ".zshrc", "fpath+=~/.zfunc; autoload -Uz compinit; compinit")
    say(f"{shell} completion installed in {script}. It takes effect in a new terminal.")
    raise typer.Exit


def _add_line(path: Path, line: str) -> None:
    if not path.exists() or os.fsencode(line) not in path.read_bytes():
        with path.open("ab") as file:
            file.write(os.fsencode(f"\n{line}\n"))


def complete_recipe(ctx: typer.Context, incomplete: str) -> list[str]:
    folder: Path | None = ctx.meta.get("folder")
    layers = (Workspace(folder) if folder else Workspace.find(None)).layers("recipes")
    names = {path.stem for layer in layers for path in layer.rglob("[!.]*.y*ml")} - {"release"}
    return sorted(name for name in names if name.startswith(incomplete))


def complete_recipe_or_profile(ctx: typer.Context, incomplete: str) -> list[str]:
    profiles = [name for name in read_data(BUNDLED / "recipes/release.yaml")["profiles"] if name.startswith(incomplete)]
    return sorted({*profiles, *complete_recipe(ctx, incomplete)})


def complete_target(incomplete: str) -> list[tuple[str, str]]:
    targets = {name: target.products for name, target in known_targets().items()} | {"native": "This host's GPUs"}
    return [(name, products) for name, products in targets.items() if name.startswith(incomplete)]
