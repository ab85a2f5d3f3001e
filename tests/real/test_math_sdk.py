"""The math libraries, in a workspace that has them. `.ci/long` builds one."""

import re
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def sdk(built, require):
    require("rocBLAS")
    return built / "sdk"


def test_every_library_with_gpu_code_holds_exactly_the_targets(sdk, workspace):
    held = {row["path"]: row["targets"] for row in workspace.json("kernels", sdk, status=None)["libraries"]}
    assert any("librocblas" in path for path in held)
    held = {path: targets for path, targets in held.items() if "hipblaslt" not in path}  # it serves only some
    assert held == dict.fromkeys(held, (sdk / ".info/gpu-targets").read_text().split())


def test_every_library_finds_the_others_in_the_sdk_with_no_environment(built):
    folder = (built / "sdk/lib").resolve()
    found = {}
    for library in folder.glob("lib*.so"):
        listing = subprocess.check_output(["ldd", library], env={}, text=True, timeout=60)
        assert "not found" not in listing, f"{library}\n{listing}"
        needed = re.findall(r"(\S+) => (.+) \(0x", listing)
        found[library.name] = {name: Path(path).resolve() for name, path in needed if (folder / name).exists()}
    assert any(name.startswith("libhsa-runtime64.") for name in found["libamdhip64.so"])
    for library, paths in found.items():
        assert paths == {name: (folder / name).resolve() for name in paths}, f"{library} loads the host's copy"


def test_the_rocblas_example_compiles_and_says_that_there_is_no_gpu(sdk):
    env = {"PATH": "/usr/bin:/bin", "ROCR_VISIBLE_DEVICES": "-1"}
    done = subprocess.run(sdk / "docs/examples/rocblas/run", env=env, capture_output=True, text=True, timeout=300)
    assert done.stderr.endswith("No usable GPU was found. `babs doctor` says why.\n")
