"""babs, installed outside the checkout, builds in an empty folder."""

import subprocess
import sys

import pytest
from harness import ROOT


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_babs_builds_the_sdk(real, kind):
    venv, source = real.folder / "venv", f"git+file://{ROOT}"
    pip = [sys.executable, "-m", "pip", "-q"]
    if kind == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "-w", real.folder, ROOT], check=True)
        (source,) = real.folder.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    subprocess.run([*pip, "--python", venv / "bin/python", "install", "--no-compile", source], check=True)
    targets = ",".join(real.json("status")["targets"])
    (empty := real.folder / "empty").mkdir()
    subprocess.run([venv / "bin/babs", "build", "--gfx", targets], cwd=empty, env=real.env, check=True)
    assert (empty / "sdk/lib/librocrand.so").exists()
