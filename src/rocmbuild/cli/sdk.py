"""env, venv, verify, uninstall, rollback and gc."""

import os
import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from rocmbuild.cli.choices import remove_from_wanted
from rocmbuild.cli.common import (
    DryRun,
    Force,
    Json,
    PrefixFlag,
    Recipes,
    installed,
    lock_workspace,
    open_context,
    open_sdk,
    parse_names,
)
from rocmbuild.cli.running import installed_environment
from rocmbuild.diagnose.torch import check_torch
from rocmbuild.display.screen import as_json, counted, finding_text, say, size, table
from rocmbuild.display.shell_syntax import as_modulefile, for_fish, for_sh
from rocmbuild.errors import BabsError, Reason, UsageError, truncate_list
from rocmbuild.garbage import collect, space_of_workspaces
from rocmbuild.model.recipe import normalize_name
from rocmbuild.records import Record
from rocmbuild.sdk.generated import sdk_environment
from rocmbuild.sdk.prefix import Manifest
from rocmbuild.sdk.venv import make_venv
from rocmbuild.store.registry import register, using_store
from rocmbuild.store.tree import size_of

Syntax = Literal["sh", "bash", "zsh", "fish", "modulefile"]
_LARGE_FOLDERS = {
    "artifacts": "built files",
    "sources": "downloaded sources and packages",
    "unpacked": "unpacked stand-ins",
    "wheels": "Python wheels",
    "apt": "Debian's package lists",
    "tmp": "unfinished work",
}


def env(
    shell: Annotated[Syntax, typer.Option(metavar="NAME", help="sh, bash, zsh, fish or modulefile.")] = "sh",
    prefix: PrefixFlag = None,
    json: Json = False,
) -> None:
    """Print the SDK's environment, for a shell or as a modulefile.

    In bash or zsh: eval "$(babs env)". In fish: babs env --shell fish | source.
    """
    context = open_sdk(prefix=prefix)
    values = installed_environment(context)
    ours = {name: values[name] for name in sorted(sdk_environment(context.prefix.root, {}))}
    if json:
        as_json(ours)
        return
    if shell == "modulefile":
        lines = as_modulefile(ours, context.prefix.root)
    else:
        lines = for_fish(ours) if shell == "fish" else for_sh(ours)
    typer.echo(os.fsencode("\n".join(lines)))  # as bytes, because a folder on PATH need not be UTF-8


def venv(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or a virtual environment.")],
    prefix: PrefixFlag = None,
) -> None:
    """Make a virtual environment that sees the SDK's Python packages, which pip and uv then keep."""
    context = open_sdk(prefix=prefix)
    installed(context)
    make_venv(folder.absolute(), context.prefix.root)
    for finding in check_torch(context.prefix.root, folder.absolute() / "bin/python3"):
        say(finding_text(finding, "warning"))
    say(f"To use it:\n  source {shlex.quote(str(folder / 'bin/activate'))}")


def verify(prefix: PrefixFlag = None, json: Json = False) -> None:
    """Compare the SDK's files with its manifest."""
    context = open_sdk(prefix=prefix)
    manifest = installed(context)
    differences = context.prefix.differences(manifest, reread=True)
    problems = [
        {"path": path, "problem": differences[path], "recipe": name}
        for name, part in manifest.parts.items()
        for path in part["files"]
        if path in differences
    ]
    unowned_files = context.prefix.unowned_files()
    if json:
        as_json({"ok": not problems, "files": len(manifest.files), "problems": problems, "unowned": unowned_files})
    else:
        for problem in problems:
            say("{problem}: {path} (of {recipe})".format(**problem))
        if unowned_files:
            say(f"Not babs's, and left alone: {truncate_list(unowned_files)}")
        say(f"{len(manifest.files) - len(differences)} of {len(manifest.files)} files match the manifest.")
    if problems:
        advice = "`babs build` restores missing files; with --force it sets changed ones aside and restores them too."
        raise BabsError(Reason.SDK_DIFFERS, "the SDK differs from its manifest", advice)


def uninstall(
    names: Recipes = None,
    everything: Annotated[bool, typer.Option("--all", help="The whole SDK. babs.yaml stays as it is.")] = False,
    prefix: PrefixFlag = None,
    force: Annotated[bool, typer.Option("--force", help="Remove what depends on them too.")] = False,
) -> None:
    """Remove recipes' files from the SDK, and stop wanting them."""
    if bool(names) == everything:
        raise UsageError(Reason.WRONG_CALL, "`uninstall` takes the names of recipes, or --all")
    with lock_workspace(prefix=prefix) as context:
        context.installer.require_own()
        context.prefix.require_intact()
        if everything:
            installed(context)
            context.installer.install(Manifest([], {}), only_remove=True)
            say(f"Removed babs's files from {context.prefix.root}. `babs build` installs them again.")
            return
        manifest = context.prefix.manifest()
        spelling = {normalize_name(name): name for name in manifest.recipes}
        chosen = [
            spelling.get(normalize_name(name)) or context.catalog.name(name) for name in parse_names(context, names)
        ]
        dependents = manifest.dependents(chosen)
        if dependents and not force:
            advice = f"Name them too, or run `babs uninstall --force {shlex.join(chosen)}`, which removes them as well."
            raise BabsError(
                Reason.STILL_NEEDED, f"these depend on {', '.join(chosen)}: {', '.join(dependents)}", advice
            )
        chosen += dependents
        remove_from_wanted(context, chosen)
        removed = [name for name in chosen if name in manifest.parts]
        if removed:
            staying = {name: part for name, part in manifest.parts.items() if name not in chosen}
            context.installer.install(Manifest(manifest.targets, staying), only_remove=True)
    say(f"Removed {', '.join(removed)}." if removed else f"{', '.join(chosen)}: not installed, and no longer wanted.")


def rollback(prefix: PrefixFlag = None, force: Force = False) -> None:
    """Return to the SDK as it was before the last install."""
    with lock_workspace(prefix=prefix) as context:
        if not (previous := context.installer.previous()).parts:
            raise BabsError(Reason.NO_PREVIOUS_SDK, f"there is no earlier SDK for {context.prefix.root}")
        try:
            changed = context.installer.install(previous, force)
        except BabsError as error:
            if error.reason == Reason.ARTIFACT_GONE:
                error.message = f"the earlier version of the SDK is gone: {error.message}"
                error.advice = "The SDK was not changed. To get that version again, undo your change and build."
            raise
    say(f"Rolled back ({counted(changed, 'file')} changed). `babs rollback` again, or `babs build`, goes forward.")


def gc(dry_run: DryRun = False, json: Json = False) -> None:
    """Free the artifacts and downloads that no workspace uses.

    With --dry-run, it also shows what takes the space.
    """
    context = open_context(anywhere=True)
    root = context.store.root
    with using_store(context.store, context.emit, alone=not dry_run):
        if context.workspace.state.exists():
            register(context.store, context.workspace, context.prefix.root)  # it may have moved
        freed = collect(root, dry_run)
    space = {}
    if dry_run:
        sizes = Counter({name: size_of(root / name) for name in _LARGE_FOLDERS}).most_common()
        folders = [{"name": name, "bytes": count, "unused_bytes": freed[name]} for name, count in sizes if count]
        space = {"folders": folders, "workspaces": space_of_workspaces(root)}
    if json:
        as_json({"freed_bytes": freed.total(), "dry_run": dry_run, **space})
        return
    if dry_run:
        _show_space(**space)
    say(f"{'Would free' if dry_run else 'Freed'} {size(freed.total())} in {root}.")


def _show_space(folders: list[Record], workspaces: list[Record]) -> None:
    if folders:
        cells = [(size(row["bytes"]), size(row["unused_bytes"]), _LARGE_FOLDERS[row["name"]]) for row in folders]
        table(["size", "unused", "in the store"], cells)
        say()
    if workspaces:
        cells = [(size(row["store_bytes"]), size(row["builddir_bytes"]), row["path"]) for row in workspaces]
        table(["in the store", "build folders", "workspace"], cells)
        say("\n`babs clean` in a workspace frees its build folders.")
