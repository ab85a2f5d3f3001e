"""These tests need the real `hip` profile: `tests/run tests/real --workspace DIR`, after a build in DIR."""

import os
import re
import shutil

import platformdirs
import pytest
from harness import Workspace


class RealWorkspace(Workspace):
    """A new workspace with the given one's settings. It shares the user's store, so it compiles only what changes."""

    time_limit = 3600

    def __init__(self, folder, built):
        super().__init__(folder)
        self.cache = platformdirs.user_cache_path("babs")
        self.env = {"BABS_ORIGINS": self.env["BABS_ORIGINS"], **os.environ, "CCACHE_DISABLE": "1"}
        shutil.copy(built / "babs.yaml", self.root)

    def compiled_by(self, *arguments, **options):
        self.output = self.run(*arguments, **options)
        return sorted(re.findall(r"^(\S+): built", self.output, re.MULTILINE))


@pytest.fixture(scope="session")
def built(request):
    return request.config.getoption("--workspace").resolve()


@pytest.fixture(scope="session")
def new_workspace(built, tmp_path_factory):
    return lambda: RealWorkspace(tmp_path_factory.mktemp("real"), built)


@pytest.fixture
def real(new_workspace):
    return new_workspace()
