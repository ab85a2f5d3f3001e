from pathlib import Path

import pytest
from harness import Workspace

pytest_plugins = ["skips"]


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=10, help="how many times test_kills.py kills babs")
    parser.addoption("--seeds", type=int, default=6, help="how many random histories or generated programs to try")
    parser.addoption("--workspace", type=Path, help="a workspace with the hip profile built, for tests/real")
    parser.addoption("--every-target", action="store_true", help="test_hip_sdk.py builds rocRAND for the whole menu")
    parser.addoption("--torch", help="a Python with torch and torchvision, for tests/real/test_torch.py")


def pytest_configure(config):
    config.addinivalue_line("markers", "beyond_hip: is in a file of tests/real that uses the `require` fixture")
    config.option.reportchars += "s"  # name each skip, with its reason


def pytest_ignore_collect(collection_path, config):
    return True if collection_path.name == "real" and not config.getoption("--workspace") else None


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("--seeds")))


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def diamond(workspace):
    """app needs left and right, which need base. Only left is a GPU recipe. Built once already."""
    workspace.diamond()
    workspace.build()
    return workspace
