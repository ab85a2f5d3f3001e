"""Reads the patterns of known errors from the YAML files beside this one. RE2 matches them in linear time."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import re2

from rocmbuild.diagnose.kfd_errors import OPEN_ERRORS
from rocmbuild.yamlfile import read_data

_OPENING_A_GPU = r"(open|opening|custom device).{1,3}/dev/(kfd|dri/renderD\d+)"


@cache
def _read(name: str) -> Any:
    return read_data(Path(__file__).with_name(f"{name}.yaml"))


def patterns() -> dict[str, list[str]]:
    return dict(_read("shapes"))


@cache
def causes() -> list[dict[str, Any]]:
    by_errno = [
        {"cause": error.cause, "advice": error.advice, "alone": [f"(?i){_OPENING_A_GPU}.*{os.strerror(number)}"]}
        for number, error in OPEN_ERRORS.items()
    ]
    return [*by_errno, *_read("gpu"), *_read("build")]


def providers(table: str) -> dict[str, str]:
    return dict(_read("providers")[table])


@cache
def regex(pattern: str) -> Any:
    return re2.compile(f"(?m){pattern}".encode(), _options())


def regex_set(alternatives: Iterable[str]) -> Any:
    """Compiles several patterns. The result's Match gives the indexes of all that match, in one pass."""
    compiled = re2.Set.SearchSet(_options())
    for pattern in alternatives:
        compiled.Add(pattern.encode())
    compiled.Compile()
    return compiled


def _options() -> Any:
    options = re2.Options()
    options.never_nl = True
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 48 << 20
    return options
