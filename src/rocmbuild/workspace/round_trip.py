"""Sets one key in YAML text through ruamel.yaml's round trip. It is slow to import, so only a write does."""

import contextlib
import io
import re
import textwrap
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import FoldedScalarString, LiteralScalarString, SingleQuotedScalarString
from ruamel.yaml.tokens import CommentToken

from rocmbuild.errors import Reason, UsageError


class _TextResolver(VersionedResolver):
    """Every scalar is text, as when babs reads it, so that 6.10, 010 and True are written back as they were."""

    @property
    def versioned_resolver(self) -> Any:
        return {"": [("tag:yaml.org,2002:null", re.compile("^$"))]}


def with_value(text: str, key: str, value: str | list[str]) -> str:
    """Sets a key. Only its own lines go through ruamel.yaml, which re-indents, joins lines and refuses tabs."""
    lines = text.splitlines(keepends=True)
    if lines and not text.endswith("\n"):
        lines[-1] += "\n"
    data = yaml.load(text := "".join(lines), yaml.CBaseLoader) or {}
    first, end, indent = _entry_lines(yaml.compose(text, yaml.CBaseLoader), key, len(lines))
    with contextlib.suppress(YAMLError, yaml.YAMLError):
        entry = textwrap.indent(_round_trip("".join(lines[first:end]).expandtabs(), key, value), " " * indent)
        changed = "".join([*lines[:first], entry, *lines[end:]])
        if isinstance(data, dict) and yaml.load(changed, yaml.CBaseLoader) == {**data, key: value}:
            return changed
    message = f"`{key}` was not saved, because that would change other settings in babs.yaml"
    raise UsageError(Reason.INVALID_FILE, message, f"Set `{key}` there yourself.")


def _entry_lines(root: yaml.Node | None, key: str, total: int) -> tuple[int, int, int]:
    """The first line of the key's entry, the line after its last, and its indentation. A new entry comes last."""
    if not isinstance(root, yaml.MappingNode):
        return total, total, 0
    if root.flow_style:
        return root.start_mark.line, root.end_mark.line + 1, 0
    starts = [*(name.start_mark.line for name, _ in root.value), root.end_mark.line, root.end_mark.line]
    index = [*(name.value for name, _ in root.value), key].index(key)
    return starts[index], starts[index + 1], root.start_mark.column


def _round_trip(text: str, key: str, value: str | list[str]) -> str:
    editor = YAML()
    editor.Resolver, editor.preserve_quotes, editor.width = _TextResolver, True, 1_000_000
    root = editor.load(text) or CommentedMap()
    comment = _comment_on(root, key)
    new: Any = _scalar(value) if isinstance(value, str) else CommentedSeq(map(_scalar, value))
    if isinstance(new, CommentedSeq):
        new.fa.set_flow_style()
    root[key] = None  # or the new value would take the old one's style
    root[key] = new
    root.ca.items[key] = [None, None, comment, None]
    editor.dump(root, output := io.StringIO())
    return output.getvalue()


def _comment_on(root: CommentedMap, key: str) -> CommentToken | None:
    """Joins the comments in and after a key's value into one token."""
    old = root.get(key)
    inner = [old.ca.comment, *old.ca.items.values()] if isinstance(old, CommentedSeq) else []
    tokens = _tokens_in([root.ca.items.get(key), *inner])
    is_block = isinstance(old, LiteralScalarString | FoldedScalarString)  # which has its last line's end in it
    lines = "".join(token.value.removeprefix("" if is_block else "\n") for token in tokens)
    if header := getattr(old, "comment", None):  # the one after `|`
        return CommentToken(f"{header.strip()}\n{lines}", CommentMark(0))
    if not tokens:
        return None
    is_beside = tokens[0].column > 0 and tokens[0].value.startswith("#")
    return CommentToken(lines if is_beside else f"\n{lines}", CommentMark(tokens[0].column))


def _tokens_in(slots: Any) -> list[CommentToken]:
    if isinstance(slots, list):
        found = {id(token): token for slot in slots for token in _tokens_in(slot)}
        return sorted(found.values(), key=lambda token: token.start_mark.line)
    return [slots] if isinstance(slots, CommentToken) else []


def _scalar(text: str) -> str:
    return SingleQuotedScalarString(text) if text in ("", "~", "null") else text
