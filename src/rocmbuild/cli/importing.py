"""import."""

from pathlib import Path
from typing import Annotated

import typer

from rocmbuild.babs_sh.binfo import import_binfo
from rocmbuild.babs_sh.files import binfo_name
from rocmbuild.cli.common import Force, open_context
from rocmbuild.display.screen import say
from rocmbuild.errors import BabsError, Reason
from rocmbuild.records import write_whole
from rocmbuild.workspace.backups import move_aside


def import_recipe(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A .binfo file.")], force: Force = False
) -> None:
    """Write a recipe from a babs.sh .binfo file, and say what could not be carried over."""
    context = open_context()
    catalog, root = context.catalog, context.workspace.root
    imported = import_binfo(file.absolute(), catalog.release.rocm_version, context.emit)
    name = imported.name
    if catalog.has(name) and (aliases := catalog.recipes[catalog.name(name)].aliases) and file.stem not in aliases:
        name = binfo_name(file.name)  # babs.sh builds some projects several times, each from its own file
    existing = catalog.entries[catalog.name(name)].file if catalog.has(name) else None
    is_own = existing and existing.is_relative_to(root / "recipes")
    target = existing if existing and is_own else root / "recipes" / f"{name}.yaml"

    files = {target: imported.text.encode()}
    files |= {root / "patches" / target.stem / patch.name: patch.read_bytes() for patch in imported.patches}
    for path, content in files.items():
        if path.exists() and (path == target or path.read_bytes() != content):
            if not force:
                raise BabsError(
                    Reason.RECIPE_EXISTS, f"{path} exists", "Add --force, which keeps it under another name."
                )
            say(f"The old file is kept as {move_aside(path)}.")
    for path, content in files.items():
        write_whole(path, content)
        replaces_bundled = path == target and existing and not is_own
        say(f"Wrote {path}, which replaces the bundled recipe." if replaces_bundled else f"Wrote {path}.")
    say("Not carried over:")
    for loss in imported.losses:
        say(f"  - {loss}")
    say(f"Next: `babs build {target.stem}`.")
