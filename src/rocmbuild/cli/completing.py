"""What the shell completes. It reads only file names, so that a key press runs nothing and never fails."""

from pathlib import Path

import typer

from rocmbuild.gpu.targets import known_targets
from rocmbuild.workspace.paths import BUNDLED, Workspace
from rocmbuild.yamlfile import read_data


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
