"""The installed SDK as one file."""

import contextlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.records import replacing, require_replaceable, write_record
from rocmbuild.sdk.prefix import Manifest, Prefix
from rocmbuild.sdk.requirements import Requirements, requirements_of
from rocmbuild.sdk.sbom import bill_of_materials
from rocmbuild.store.packing import is_packed, pack
from rocmbuild.store.tree import walk

TOP = "rocm-sdk"
SUFFIXES = (".tar.zst", ".tar.gz", ".tgz")


def write_archive(prefix: Prefix, manifest: Manifest, file: Path) -> Requirements:
    require_replaceable(file, lambda earlier: is_packed(earlier, f"{TOP}/"))
    with (
        exported_files(prefix, manifest) as (requirements, members),
        replacing(file) as temp,
        temp.open("wb") as output,
    ):
        pack({f"{TOP}/{path}": found for path, found in members.items()}, output, as_gzip=file.suffix != ".zst")
    return requirements


@contextlib.contextmanager
def exported_files(prefix: Prefix, manifest: Manifest) -> Iterator[tuple[Requirements, dict[str, Path]]]:
    """Yields the manifest's files and the notes on them. No others go in, so the bill of materials covers all."""
    if differing := list(prefix.differences(manifest)):
        advice = "`babs verify` lists them, and `babs build --force` restores them."
        raise BabsError(
            Reason.SDK_DIFFERS, f"the SDK's files were changed or removed: {truncate_list(differing)}", advice
        )
    requirements = requirements_of(prefix.root, manifest)
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder)
        (notes / "REQUIREMENTS.txt").write_text(requirements.as_text())
        (notes / "sbom.spdx.json").write_text(json.dumps(bill_of_materials(manifest), indent=2))
        write_record(notes / ".babs/manifest.json", vars(manifest))
        members = {path: prefix.root / path for path in manifest.files}
        yield requirements, members | {path: notes / path for path in walk(notes)}
