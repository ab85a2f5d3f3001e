"""Writes the JSON schemas in this folder: the keys come from the models, and their meanings from the manual's tables.

pydantic's own schemas describe values after validation. These describe what people type, as an editor parses it.
"""

import json
import os
import re
import typing
from pathlib import Path
from types import NoneType, UnionType

from pydantic import BeforeValidator

from rocmbuild.gpu.targets import known_targets
from rocmbuild.model.recipe import Recipe
from rocmbuild.model.settings import ORIGINS, Settings
from rocmbuild.model.source import Source
from rocmbuild.yamlfile import Model

FOLDER = Path(__file__).resolve().parents[1] / "schemas"
TABLES = {Recipe: ("recipes.md", "key"), Source: ("recipes.md", "key under `source`"), Settings: ("commands.md", "key")}
TEXT = ["string", "number", "boolean"]  # babs reads `6.4` and `ON` as text, and an editor may not
SWITCHES = [spelling(word) for word in ("on", "off", "yes", "no") for spelling in (str.lower, str.title, str.upper)]
SCALARS = {
    str: {"type": TEXT},
    bool: {"type": ["boolean", "string", "integer"], "pattern": f"^(true|false|{'|'.join(SWITCHES)})$"},
    int: {"type": ["integer", "string"], "pattern": r"^\d+$"},
    float: {"type": ["number", "string"], "pattern": r"^[\d.]+$"},
    typing.Any: {},
}


def path_of(page: str) -> str:
    return os.path.normpath(f"docs/reference/{page}")


def descriptions(model: type[Model]) -> dict[str, str]:
    """The last column of the model's table, by key."""
    if model not in TABLES:
        return {}
    page, heading = TABLES[model]
    text = (FOLDER.parent / path_of(page)).read_text()
    table = text.partition(f"\n| {heading} |")[2].partition("\n\n")[0]
    table = re.sub(r"\[([^]]+)\]\(([^)#]*)([^)]*)\)", lambda m: f"{m[1]} ({path_of(m[2] or page)}{m[3]})", table)
    rows = [line.strip("| ").split("|") for line in table.splitlines()[2:]]
    return {key: row[-1].strip() for row in rows for key in re.findall(r"`(\w+)`", row[0])}


def also(schema: dict, *types: str) -> dict:
    return schema | {"type": list(dict.fromkeys([*schema["type"], *types]))} if "type" in schema else schema


def of_type(annotation: typing.Any, partial: bool) -> dict:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        schema = of_type(arguments[0], partial)
        for convert in (each.func for each in arguments if isinstance(each, BeforeValidator)):
            if isinstance(convert(["a", "b"]), str):  # it joins a list
                schema = also(schema, "array") | {"items": SCALARS[str]}
            if not isinstance(convert("a"), str):  # it takes text as a short form
                schema = also(schema, *TEXT)
        return schema
    if origin in (typing.Union, UnionType):
        choices = [of_type(each, partial) for each in arguments if each is not NoneType]
        return choices[0] if len(choices) == 1 else {"anyOf": choices}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin is list:
        item = of_type(arguments[0], partial)
        return {"type": ["array", *TEXT] if "string" in item.get("type", TEXT) else ["array"], "items": item}
    if origin is dict:
        key, value = (of_type(each, partial) for each in arguments)
        if "enum" in key:
            return closed_object(dict.fromkeys(key["enum"], value))
        return {"type": ["object"], "additionalProperties": also(value, "null")}
    return SCALARS[annotation] if annotation in SCALARS else of_model(annotation, partial)


def closed_object(properties: dict) -> dict:
    return {"type": ["object"], "properties": properties, "additionalProperties": False}


def of_model(model: type[Model], partial: bool) -> dict:
    """A `partial` one is for overrides, where no key is required."""
    meanings, properties = descriptions(model), {}
    for key, field in model.model_fields.items():
        meaning = {"description": meanings[key]} if key in meanings else {}
        properties[key] = meaning | also(of_type(field.rebuild_annotation(), partial), "null")
    required = [key for key, field in model.model_fields.items() if field.is_required() and not partial]
    return closed_object(properties) | ({"required": required} if required else {})


def of_recipe(partial: bool) -> dict:
    schema = of_model(Recipe, partial)
    keys = schema["properties"]
    keys["source"] = also(keys["source"], "string") | {"pattern": "^none$"}
    return schema if partial else schema | {"required": ["source"]}


def of_settings() -> dict:
    schema = of_model(Settings, partial=False)
    keys = schema["properties"]
    keys["overrides"]["additionalProperties"] = also(of_recipe(partial=True), "null")
    for key, examples in (("targets", list(known_targets())), ("origins", ORIGINS)):
        keys[key]["items"] = keys[key]["items"] | {"examples": examples}
    return also(schema, "null")


def files() -> dict[Path, str]:
    header = {"$schema": "http://json-schema.org/draft-07/schema#", "$comment": "Written by tools/schemas.py"}
    schemas = {
        "recipe.json": {"title": "A babs recipe"} | of_recipe(partial=False),
        "settings.json": {"title": "babs.yaml"} | of_settings(),
    }
    return {FOLDER / name: as_json(header | schema) for name, schema in schemas.items()}


def as_json(schema: dict) -> str:
    """With each list on one line."""
    text = json.dumps(schema, indent=2)
    return re.sub(r"\[\n[^]]*\]", lambda items: json.dumps(json.loads(items[0])), text) + "\n"


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
