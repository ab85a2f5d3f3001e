"""The `export` command."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rocmbuild.cli.common import Json, PrefixFlag, installed, lock_workspace
from rocmbuild.display.screen import as_json, say, size
from rocmbuild.errors import Reason, UsageError, truncate_list
from rocmbuild.events import Notice
from rocmbuild.model.node import STAND_IN


def export(
    file: Annotated[
        Path | None, typer.Argument(dir_okay=False, help="A .tar.zst, .tar.gz, .deb or .rpm to write.")
    ] = None,
    container: Annotated[
        Path | None, typer.Option(file_okay=False, help="Write a Containerfile, its context and a pod in this folder.")
    ] = None,
    example: Annotated[str, typer.Option(metavar="NAME", help="The example that the pod runs.")] = "hip-make",
    prefix: PrefixFlag = None,
    json: Json = False,
) -> None:
    """Pack the SDK for another host, with a bill of materials and what that host needs."""
    from rocmbuild.sdk.archive import SUFFIXES, write_archive
    from rocmbuild.sdk.container import write_context
    from rocmbuild.sdk.package import ROOT, TOOLS, write_package

    if bool(file) == bool(container):
        raise UsageError(Reason.WRONG_CALL, "`export` takes a file, or --container and a folder")
    if file and not file.name.endswith(SUFFIXES) and file.suffix not in TOOLS:
        raise UsageError(Reason.WRONG_CALL, f"{file} should end in .tar.zst, .tar.gz, .deb or .rpm")
    with lock_workspace(prefix=prefix) as context:
        manifest = installed(context)
        if stand_ins := [name for name, part in manifest.recipes.items() if part["origin"] == STAND_IN]:
            context.emit(Notice(f"It holds stand-ins, which were not built from source: {', '.join(stand_ins)}."))
        if added := context.prefix.unowned_files():
            context.emit(Notice(f"Left out, because babs did not install them: {truncate_list(added)}."))
        rocm_version = context.catalog.release.rocm_version
        if file and file.suffix in TOOLS:
            facts = {"file": file, **asdict(write_package(context.prefix, manifest, file, rocm_version))}
            tool = "apt" if file.suffix == ".deb" else "dnf"
            install = shlex.join(["sudo", tool, "install", str(file.absolute())])
            text = f"Wrote {file} ({size(file.stat().st_size)}). To install it in {ROOT}:\n  {install}"
        elif file:
            needs = write_archive(context.prefix, manifest, file)
            facts = {"file": file, **asdict(needs)}
            text = f"Wrote {file} ({size(file.stat().st_size)}).\n\n{needs.as_text()}"
        else:
            assert container
            image = write_context(context.prefix, manifest, container, rocm_version, example)
            folder = shlex.quote(str(container))
            facts = {"folder": container, "image": image}
            text = f"Wrote {container}. Next:\n  podman build -t {image} {folder}\n  kubectl apply -f {folder}/pod.yaml"
    if json:
        as_json(facts)
    else:
        say(text.rstrip())
