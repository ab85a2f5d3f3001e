"""Reads the user's YAML into models. Every scalar is read as text, and every error names its line."""

import typing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import yaml

from rocmbuild.errors import Reason, UsageError, nearest

MAX_BYTES = 1_000_000  # of the file, and of its text with aliases expanded
MAX_DEPTH = 32
MAX_VALUES = 50_000  # with aliases expanded
_MOST_PROBLEMS = 20
_SHALLOW_BYTES = 2000  # too few to nest deeply enough to harm the composer

Place = tuple[str | int, ...]
M = TypeVar("M", bound="Model")


class Model(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _accept_shorthands(cls, given: Any) -> Any:
        """Takes a key with no value as empty, and one value where a list is allowed."""
        if not isinstance(given, dict):
            return given
        tidy, fields = {}, cls.model_fields
        for key, value in given.items():
            if key not in fields:
                raise WrongAt((key,), f"unknown key. {nearest(key, fields)}")
            annotation: Any = fields[key].annotation
            kinds = _kinds_in(annotation)
            if value != "":
                tidy[key] = [value] if isinstance(value, str) and kinds[0] is list else value
            elif any(isinstance(each, type) and issubclass(each, dict | Model) for each in kinds):
                tidy[key] = {}
        return tidy

    @classmethod
    def missing_keys(cls, given: dict[str, Any]) -> list["WrongAt"]:
        """Returns what a document lacks. Unlike a validator, this also runs when another key is wrong."""
        return []


@cache
def _kinds_in(annotation: Any) -> list[Any]:
    return [typing.get_origin(each) or each for each in (annotation, *typing.get_args(annotation))]


class WrongAt(ValueError):
    """Lets a validator point below the value that it was given."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place


@dataclass
class Document:
    data: dict[str, Any] = field(default_factory=dict)
    lines: dict[Place, str] = field(default_factory=dict)

    def where(self, *place: str | int) -> str:
        """Returns `file:line` for a place, or for its nearest parent that is in the file."""
        return next((self.lines[place[:n]] for n in range(len(place), -1, -1) if place[:n] in self.lines), "")

    def as_model(self, model: type[M]) -> M:
        """Raises one error that lists all that is wrong."""
        problems = [(each.place, str(each)) for each in model.missing_keys(self.data)]
        try:
            valid = model.model_validate(self.data)
            if not problems:
                return valid
        except pydantic.ValidationError as invalid:
            problems = [*map(_plainly, invalid.errors()), *problems]
        lines = []
        for place, message in problems:
            keys = ".".join(part for part in place if isinstance(part, str) and part != "[key]")
            lines.append(f"{self.where(*place)}: {keys + ': ' if keys else ''}{message}")
        raise UsageError(Reason.INVALID_FILE, "\n".join(list(dict.fromkeys(lines))[:_MOST_PROBLEMS]))


def _plainly(problem: Any) -> tuple[Place, str]:
    cause = problem.get("ctx", {}).get("error")
    message = cause or _PLAIN_WORDS.get(problem["type"], problem["msg"].replace("Input should", "should"))
    return problem["loc"] + getattr(cause, "place", ()), str(message)


_PLAIN_WORDS = {
    "missing": "is required",
    "bool_parsing": "should be true or false",
    "bool_type": "should be true or false",
    "int_parsing": "should be a whole number",
    "float_parsing": "should be a number",
    "model_type": "should be `key: value` pairs",
    "dict_type": "should be `key: value` pairs",
    "string_type": "should be one value; quote it if it holds `: ` or starts with a bracket",
}


def read_document(path: Path) -> Document:
    document = Document(lines={(): f"{path}:1"})
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise UsageError(Reason.INVALID_FILE, f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        if len(content) > _SHALLOW_BYTES:
            _refuse_deep_nesting(path, content)
        root = yaml.compose(content, yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        line = (error.problem_mark.line if error.problem_mark else 0) + 1
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may meet its own limit first
            raise _too_deep(path, line) from error
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise UsageError(Reason.INVALID_FILE, f"{path}:{line}: {problem}", _syntax_advice(content)) from error
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise UsageError(
            Reason.INVALID_FILE, f"{path}:{line}: {error.reason}", "Save the file as UTF-8 text."
        ) from error
    data = _Expander(path, document.lines).expand(root, ()) if root else ""
    if isinstance(data, dict):
        document.data = data
    elif data:
        raise UsageError(
            Reason.INVALID_FILE, f"{document.where()}: should be `key: value` pairs", _syntax_advice(content)
        )
    return document


def read_data(path: Path) -> Any:
    """Reads one of babs's own data files, without the checks that the user's files get."""
    return yaml.load(path.read_bytes(), yaml.CBaseLoader)


def _syntax_advice(content: bytes) -> str:
    """Returns advice for a syntax error. It names the line of what was pasted from a web page by mistake."""
    for number, line in enumerate(content.decode(errors="replace").splitlines(), 1):
        if line.startswith("```"):
            return f"Line {number} is a Markdown fence; delete it."
        if "\N{NO-BREAK SPACE}" in line:
            return f"Line {number} has a no-break space; type a plain one."
    return "Indent with spaces, not tabs, and quote a value that holds `: ` or starts with a sign."


def _refuse_deep_nesting(path: Path, content: bytes) -> None:
    """Checks the depth first, because libyaml's composer recurses without a limit."""
    depth = 0
    for event in yaml.parse(content, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _too_deep(path, event.start_mark.line + 1 if event.start_mark else 1)


def _too_deep(path: Path, line: int) -> UsageError:
    return UsageError(Reason.INVALID_FILE, f"{path}:{line}: nested deeper than the limit of {MAX_DEPTH}")


@dataclass
class _Expander:
    """Turns YAML nodes into dicts, lists and text, within the limits, and notes the line of each."""

    path: Path
    lines: dict[Place, str]
    characters: int = 0

    def expand(self, node: yaml.Node, place: Place) -> Any:
        here = self.lines.setdefault(place, f"{self.path}:{node.start_mark.line + 1}")
        self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if len(self.lines) > MAX_VALUES or self.characters > MAX_BYTES or len(place) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values, {MAX_BYTES:,} characters and {MAX_DEPTH} levels"
            raise UsageError(Reason.INVALID_FILE, f"{here}: past the limit of {limits}, with aliases expanded")
        if isinstance(node, yaml.ScalarNode):
            return "" if not node.style and node.value in ("~", "null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.expand(item, (*place, index)) for index, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            here = f"{self.path}:{key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise UsageError(Reason.INVALID_FILE, f"{here}: a key should be a plain word")
            if key.value in mapping:
                first = self.lines[(*place, key.value)]
                raise UsageError(Reason.INVALID_FILE, f"{here}: repeated key '{key.value}', first at {first}")
            self.characters += len(key.value)
            self.lines[(*place, key.value)] = here
            mapping[key.value] = self.expand(value, (*place, key.value))
        if isinstance(mapping.get("<<"), dict):
            return mapping.pop("<<") | mapping
        return mapping
