"""Keeps the ROCm SDK's Python packages in use when an installer has put others of the same name in this environment.

`babs venv` copies this file into the environment, which loads it at every start. pip reads the environment's
constraints. uv and other installers have no settings there, and may fetch a torch for CUDA.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from typing import Any


class SdkFinder:
    def __init__(self, sdk_site: str, projects: dict[str, list[str]]) -> None:
        """`projects` has the top-level modules of each package that was built for the SDK."""
        self._sdk_site = sdk_site
        self._projects = projects

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        for project, modules in self._projects.items():
            if name in modules and (version := self._unwanted_version(project)):
                import warnings
                from importlib.machinery import PathFinder

                if spec := PathFinder.find_spec(name, [self._sdk_site]):
                    warnings.warn(
                        f"The ROCm SDK's {project} is used instead of the {project} {version} that was installed here. "
                        f"To remove that one, run `uv pip uninstall {project}`, then `babs venv` on this environment.",
                        stacklevel=2,
                    )
                    return spec
        return None

    def find_distributions(self, context: Any) -> Any:
        """Makes `importlib.metadata.version` agree with what is imported."""
        from importlib.metadata import distributions

        project = (context.name or "").lower().replace("_", "-").replace(".", "-")
        if context.path is sys.path and project in self._projects and self._unwanted_version(project):
            return distributions(name=project, path=[self._sdk_site])
        return []

    def _unwanted_version(self, project: str) -> str | None:
        """Returns the version of a copy to ignore. One from pip, a folder or a URL was installed on purpose."""
        from importlib.metadata import distributions

        for found in distributions(name=project, path=[os.path.dirname(__file__)]):  # noqa: PTH120
            installer = (found.read_text("INSTALLER") or "").strip()
            if installer not in ("babs venv", "pip") and not found.read_text("direct_url.json"):
                return found.version
        return None


def install(sdk_site: str, projects: dict[str, list[str]]) -> None:
    sys.meta_path.insert(0, SdkFinder(sdk_site, projects))
