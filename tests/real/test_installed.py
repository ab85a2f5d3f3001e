"""babs, installed outside the checkout, builds in an empty folder."""

import subprocess
import sys

import pytest
from harness import ROOT


def run(*command, **options):
    subprocess.run(command, check=True, timeout=600, **options)


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_babs_builds_the_sdk(real, kind):
    venv, source = real.folder / "venv", f"git+file://{ROOT}"
    pip = [sys.executable, "-m", "pip", "-q"]
    if kind == "wheel":
        run(*pip, "wheel", "--no-deps", "-w", real.folder, ROOT)
        (source,) = real.folder.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(*pip, "--python", venv / "bin/python", "install", "--no-compile", source)
    targets = ",".join(real.json("status")["targets"])
    (empty := real.folder / "empty").mkdir()
    env = real.env | {"BABS_TOOLCHAIN": real.given_settings.get("toolchain", "auto")}
    run(venv / "bin/babs", "build", "--gfx", targets, cwd=empty, env=env)
    assert (empty / "sdk/lib/librocrand.so").exists()
