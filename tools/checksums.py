"""Writes recipes/checksums.json, by which babs tells the bundled recipes from the user's changes to them."""

import json

from rocmbuild.evidence.status import Evidence
from rocmbuild.model.recipe import Recipe
from rocmbuild.model.release import Release
from rocmbuild.model.settings import Settings
from rocmbuild.records import FORMAT
from rocmbuild.resolve.catalog import Catalog, Entry
from rocmbuild.resolve.checksums import CHECKSUMS, FILE_CONTENTS, checksum, checksums_of
from rocmbuild.resolve.patch_files import Patches
from rocmbuild.resolve.selection import select
from rocmbuild.workspace.paths import BUNDLED, Workspace
from rocmbuild.yamlfile import read_document


def text() -> str:
    documents = {path: read_document(path) for path in sorted(BUNDLED.glob("recipes/*/*.yaml"))}
    entries = {path.stem: Entry(each.as_model(Recipe), path, each) for path, each in documents.items()}
    catalog, patches = Catalog(Release(release="any"), entries), Patches(Workspace(BUNDLED), entries)
    evidence = Evidence(None, catalog, select(catalog, Settings(build=[]), {}, [], entries), Settings())
    lines = []
    for name, entry in entries.items():
        parts = checksums_of(entry.document.data, patches.of(name))
        parts[FILE_CONTENTS] = checksum(evidence.file_contents(name))
        lines.append(f"{json.dumps(name)}: {json.dumps(parts, sort_keys=True, separators=(',', ':'))}")
    return f'{{"format": {FORMAT},\n' + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    CHECKSUMS.write_text(text())
