"""Changes one setting in babs.yaml, and leaves the rest of the file as its owner wrote it."""

import re

import yaml

from rocmbuild.babs_sh.files import read_text
from rocmbuild.records import FORMAT, write_whole
from rocmbuild.workspace.paths import Workspace

_HEADER = f"# Settings for babs. A flag beats a BABS_* variable, which beats this file.\nformat: {FORMAT}\n"


def remember(workspace: Workspace, key: str, value: str | int | list[str]) -> None:
    path = workspace.settings_file
    text = read_text(path) if path.exists() else _HEADER
    changed = _with_entry(text, key, f"{key}: {_inline(value)}")
    if changed != text or not path.exists():
        newline = "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
        write_whole(path, changed.replace("\n", newline).encode())


def _inline(value: str | int | list[str]) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=10_000, allow_unicode=True).strip()[1:-1]


def _with_entry(text: str, key: str, entry: str) -> str:
    root = yaml.compose(text, yaml.BaseLoader)
    if not isinstance(root, yaml.MappingNode):
        return "".join(f"{line}\n" for line in [*re.findall(r"#.*", text), entry])
    indent = " " * root.start_mark.column
    for name, value in root.value:
        if name.value == key:
            last = value.value[-1] if isinstance(value, yaml.SequenceNode) and not value.flow_style else value
            start, end = name.start_mark.index, last.end_mark.index
            comments = "".join(f"{comment}\n{indent}" for comment in re.findall(r"(?<=\s)#.*", text[start:end]))
            return text[:start] + comments + entry + text[end:]
    if root.flow_style:
        start = root.start_mark.index + 1
        return f"{text[:start]}{entry}, {text[start:]}"
    end = root.end_mark.index
    return text[:end].removesuffix("\n") + f"\n{indent}{entry}\n" + text[end:]
