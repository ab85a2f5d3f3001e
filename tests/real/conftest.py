"""These tests need the real `hip` profile: `tests/run tests/real --workspace DIR`, after a build in DIR."""

import os
import re

import platformdirs
import pytest
import skips
import yaml
from harness import Workspace, write


class RealWorkspace(Workspace):
    """The `hip` profile with the given workspace's settings. It shares the user's store, so only changes compile."""

    time_limit = 3600

    def __init__(self, folder, built):
        super().__init__(folder)
        self.cache = platformdirs.user_cache_path("babs")
        self.env = {"BABS_ORIGINS": self.env["BABS_ORIGINS"], **os.environ, "CCACHE_DISABLE": "1"}
        self.given_settings = yaml.load((built / "babs.yaml").read_bytes(), yaml.BaseLoader)
        write(self.root / "babs.yaml", yaml.safe_dump(self.given_settings | {"build": ["hip"], "prefix": "sdk"}))

    def compiled_by(self, *arguments, **options):
        self.output = self.run(*arguments, **options)
        return sorted(re.findall(r"^(\S+): built", self.output, re.MULTILINE))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of kernels only read the SDK. The others change the shared store, and so take turns."""
    requiring = {item.path for item in items if "require" in item.fixturenames}
    for item in items:
        if item.path in requiring:
            item.add_marker(pytest.mark.beyond_hip)
        if item.path.parent.name == "real":
            is_of_kernels = item.path.name.startswith(("test_emulator", "test_gemm"))
            item.add_marker(pytest.mark.xdist_group("kernels" if is_of_kernels else "store"))


@pytest.fixture(scope="session")
def built(request):
    return request.config.getoption("--workspace").resolve()


@pytest.fixture(scope="session")
def sdk(built):
    return built / "sdk"


@pytest.fixture(scope="session")
def new_workspace(built, tmp_path_factory):
    return lambda: RealWorkspace(tmp_path_factory.mktemp("real"), built)


@pytest.fixture(scope="session")
def require(request, built, new_workspace):
    """Skips the test unless the given workspace's SDK has these recipes."""
    workspace, profile = new_workspace(), request.config.getoption("--profile")
    installed = {row["name"]: row["installed"] for row in workspace.json("-C", built, "list")}
    selected = {row["name"] for row in workspace.json("-C", built, "list", profile)} if profile else installed.keys()

    def require(*names):
        assert set(names) <= installed.keys(), f"one of {names} is not a recipe"
        if outside := set(names) - selected:
            skips.deselect(f"{profile} has no {', '.join(sorted(outside))}")
        if missing := [name for name in names if not installed[name]]:
            pytest.skip(f"this SDK has no {', '.join(missing)}")

    return require


@pytest.fixture
def real(new_workspace):
    return new_workspace()
