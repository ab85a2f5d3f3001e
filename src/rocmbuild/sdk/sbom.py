"""An installed SDK's bill of materials, as SPDX 2.3."""

import re
import time
import uuid

from license_expression import get_spdx_licensing

from rocmbuild import metadata
from rocmbuild.records import Record, digest
from rocmbuild.sdk.prefix import Manifest
from rocmbuild.store.packing import EPOCH

_UNKNOWN = "NOASSERTION"
_LICENCE_SCOPE = (
    "A declared licence is that of the package's upstream source. It says nothing of the patches and files that a "
    "recipe adds, or of the scripts and examples that babs writes into the SDK."
)
_ORIGINS = {
    "git": "Built from its git repository.",
    "url": "Built from a source archive.",
    "debian": "Built from Debian's source archive.",
    "pypi": "Built from its source archive on PyPI.",
    "stand-in": "A stand-in: taken ready-made, and not built from source.",
    "conda-forge": "Taken ready-made from conda-forge's packages, and not built from source.",
    "host": "Not included: a link to the host's own.",
    "recipe": "Written by its recipe.",
}


def bill_of_materials(manifest: Manifest) -> Record:
    ids = {name: _id(name) for name in manifest.recipes}
    parts = sorted(manifest.recipes.items())
    edges = [("SPDXRef-DOCUMENT", "DESCRIBES", ids[name]) for name, _ in parts]
    edges += [
        (ids[name], "DEPENDS_ON", ids[other]) for name, part in parts for other in part["depends"] if other in ids
    ]
    contained = [(name, each) for name, part in parts for each in part["source"].get("contains", [])]
    edges += [(ids[name], "CONTAINS", _id(each["file"])) for name, each in contained]
    packages = [_package(name, ids[name], part) for name, part in parts]
    return {
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": "SPDXRef-DOCUMENT",
        "name": " ".join(["ROCm SDK", *manifest.targets]),
        "documentNamespace": uuid.UUID(digest(vars(manifest)), version=5).urn,
        "creationInfo": {
            "created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(EPOCH)),
            "creators": [f"Tool: babs-{metadata.version()}"],
            "comment": "The date is fixed, so that the same SDK gives the same bytes.",
        },
        "comment": _LICENCE_SCOPE,
        "packages": packages + [_conda_package(each) for _, each in contained],
        "relationships": [
            {"spdxElementId": one, "relationshipType": kind, "relatedSpdxElement": other} for one, kind, other in edges
        ],
    }


def _id(name: str) -> str:
    return f"SPDXRef-{re.sub(r'[^A-Za-z0-9]', '-', name)}-{digest(name)[:4]}"


def _licence(declared: str) -> Record:
    """SPDX's fields for a licence. Text that is no SPDX expression goes into a comment."""
    if declared.strip() in ("", _UNKNOWN, "NONE"):
        return {"licenseDeclared": declared.strip() or _UNKNOWN}
    try:
        get_spdx_licensing().parse(declared, validate=True, strict=True)
    except Exception:  # malformed text also makes the parser raise IndexError and AssertionError
        return {"licenseDeclared": _UNKNOWN, "licenseComments": declared}
    return {"licenseDeclared": declared}


def _conda_package(package: Record) -> Record:
    return {
        "name": package["name"],
        "SPDXID": _id(package["file"]),
        "versionInfo": package["version"],
        "packageFileName": package["file"],
        "supplier": "Organization: conda-forge",
        "downloadLocation": _UNKNOWN,
        "filesAnalyzed": False,
        **_licence(package["license"]),
        "checksums": [{"algorithm": "SHA256", "checksumValue": package["sha256"]}],
    }


def _package(name: str, spdx_id: str, part: Record) -> Record:
    source = part["source"]
    facts = [
        f"{label}: {source[label]}" for label in ("git", "commit", "archive", "packages", "files") if label in source
    ]
    if source.get("untested"):
        facts.append("These are not the files that the recipe was tested with.")
    facts += [f"patch: {file} {patch_hash}" for file, patch_hash in source.get("patches", [])]
    is_public = re.fullmatch(r"https?://[\w-]+(\.[\w-]+)*\.[a-z]{2,5}/[\w./~-]+", source.get("git", ""))
    package = {
        "name": name,
        "SPDXID": spdx_id,
        "versionInfo": source.get("version", part["version"]),
        "downloadLocation": f"git+{source['git']}@{part['version']}" if is_public else _UNKNOWN,
        "filesAnalyzed": False,
        **_licence(part["license"]),
        "sourceInfo": "\n".join([_ORIGINS[part["origin"]], *facts]),
        "comment": f"artifact: {part['artifact']}",
    }
    if "sha256" in source:
        package["checksums"] = [{"algorithm": "SHA256", "checksumValue": source["sha256"]}]
    return package
