"""The format of recipes/release.yaml."""

from typing import Annotated

from pydantic import BeforeValidator

from rocmbuild.model.source import CondaPackage
from rocmbuild.yamlfile import Model

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Release(Model):
    release: str
    version: str | None = None
    llvm: str = ""  # the major version that a ready-made LLVM must have
    conda_forge_llvm: list[CondaPackage] = []  # the first gives the version of the whole
    profiles: dict[str, Names] = {}
    companions: dict[str, Names] = {}  # the recipes that every SDK with this one also gets
    aliases: dict[str, Names] = {}  # by recipe, its other names on the command line
    lacking: dict[str, str] = {}  # names that have no recipe, separated by spaces, and what to use instead

    @property
    def rocm_version(self) -> str:
        return self.version or self.release
