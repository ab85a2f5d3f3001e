"""Changes one setting in babs.yaml, and keeps the rest of the file, comments included."""

import codecs

from rocmbuild.babs_sh.files import read_text
from rocmbuild.records import FORMAT, write_whole
from rocmbuild.workspace.paths import Workspace
from rocmbuild.yamlfile import read_document

_HEADER = f"# Settings for babs. A flag beats a BABS_* variable, which beats this file.\nformat: {FORMAT}\n"


def save_setting(workspace: Workspace, key: str, value: str | int | list[str]) -> None:
    path = workspace.settings_file
    value = str(value) if isinstance(value, int) else value
    if path.exists() and read_document(path).data.get(key) == value:
        return
    from rocmbuild.workspace.round_trip import with_value

    text, saved = (read_text(path), path.read_bytes()) if path.exists() else (_HEADER, b"")
    changed = with_value(text, key, value).replace("\n", "\r\n" if b"\r\n" in saved else "\n")
    write_whole(path, changed.encode("utf-8-sig" if saved.startswith(codecs.BOM_UTF8) else "utf-8"))
