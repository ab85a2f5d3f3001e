"""The SDK's Python, and people's own packages beside it. The torch here is a small package of that name."""

import subprocess

import pytest
import uv
from harness import write
from test_sources import needs_apt

from rocmbuild.host.process import output_of

UV_ALONE = {"UV_NO_CONFIG": "1", "UV_NO_INDEX": "1", "UV_OFFLINE": "1", "UV_NO_CACHE": "1"}
BACKEND = """\
    import zipfile

    def build_wheel(folder, config_settings=None, metadata_directory=None):
        info, name = "torch-0.9+rocm.dist-info", "torch-0.9+rocm-py3-none-any.whl"
        with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
            wheel.writestr("torch.py", "KIND = 'ours'\\ndef run(): import model; print(KIND, model.NAME)")
            wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\\nName: torch\\nVersion: 0.9+rocm\\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
            wheel.writestr(f"{info}/entry_points.txt", "[console_scripts]\\ntorchrun = torch:run\\n")
            wheel.writestr(f"{info}/RECORD", "")
        return name
"""


@pytest.fixture
def with_torch(workspace):
    project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    workspace.upstream("torch", {"pyproject.toml": project, "backend.py": BACKEND})
    workspace.recipe("torch", python={}, build_requires="model==1")
    workspace.settings(prefix="the sdk's place")
    workspace.serving_wheel("torch", "KIND = 'for CUDA'")
    workspace.env |= workspace.serving_wheel("model", "NAME = 'small'")
    workspace.build("torch")
    del workspace.env["PIP_CONFIG_FILE"]  # which would switch the environment's own pip.conf off
    return workspace


def test_pip_keeps_our_torch_and_doctor_gives_the_way_back_from_another(with_torch):
    workspace, venv = with_torch, with_torch.folder / "my env"
    env = workspace.env | {"PATH": f"{venv}/bin:{workspace.env['PATH']}"}

    def run(*command):
        done = subprocess.run(command, env=env, text=True, capture_output=True)
        return done.stdout + done.stderr

    def foreign():
        findings = workspace.json("doctor", status=None, env=env)["findings"]
        return [finding for finding in findings if finding["code"] == "foreign-torch"]

    assert "warning" not in workspace.run("venv", venv)
    run("pip", "install", "--upgrade", "model", "torch")
    assert run("torchrun") == "ours small\n"
    scripts = [venv / "bin/activate", workspace.root / "the sdk's place/bin/env_rocm.sh"]
    for order in (scripts, scripts[::-1]):
        assert run("bash", "-c", 'source "$0"; source "$1"; command -v python', *order) == f"{venv}/bin/python\n"
    assert "conflict" in run("pip", "install", "torch>=1")
    assert run("python", "-c", "import os; print(os.environ['ROCM_HOME'])").endswith("the sdk's place\n")
    hub_kernels = ["python", "-c", "import os; print(os.environ['USE_HUB_KERNELS'])"]
    assert run("env", "-u", "USE_HUB_KERNELS", *hub_kernels) == "NO\n"
    assert run("env", "USE_HUB_KERNELS=YES", *hub_kernels) == "YES\n"
    assert foreign() == []

    run("env", "PIP_CONFIG_FILE=/dev/null", "pip", "install", "--upgrade", "torch")
    (finding,) = foreign()
    assert "torch 1, which is not the SDK's 0.9+rocm" in finding["seen"]
    assert finding["command"] in workspace.run("venv", venv)
    way_back = finding["command"].replace("uninstall", "uninstall --yes").replace("babs venv", "true")
    assert "babs venv" in finding["command"] and "Successfully" in run("sh", "-c", way_back)
    assert run("torchrun") == "ours small\n"


def test_uv_keeps_our_torch_until_deactivate(with_torch):
    workspace, venv = with_torch, with_torch.folder / "my env"
    for _ in range(2):
        workspace.run("venv", venv)

    def activated(script):
        command = ["bash", "-uc", f'source "$0/bin/activate"; uv="$1"; {script}', venv, uv.find_uv_bin()]
        env = workspace.env | UV_ALONE
        return subprocess.run(command, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    install = '"$uv" pip install --find-links "$PIP_FIND_LINKS"'
    assert activated(f"{install} --upgrade model torch; torchrun").endswith("ours small\n")
    assert "unsatisfiable" in activated(f"{install} 'torch>=1'")
    assert "the sdk's place" in activated("python -c 'import torch; print(torch.__file__)'")
    assert activated('deactivate; echo "[$UV_CONSTRAINT]"') == "[]\n"

    activated('"$uv" pip uninstall torch')
    workspace.run("verify")


def test_uv_cannot_displace_our_torch_in_an_environment_that_is_not_activated(with_torch):
    workspace, venv = with_torch, with_torch.folder / "my env"
    subprocess.run([workspace.root / "the sdk's place/bin/python", "-m", "venv", "--without-pip", venv], check=True)
    workspace.run("venv", venv)
    python, wheels = venv / "bin/python", workspace.folder / "wheels"
    program = "import torch, importlib.metadata as m; print(torch.KIND, m.version('torch'))"

    def after(action, *arguments):
        command = [uv.find_uv_bin(), "pip", action, "--python", python, *arguments]
        subprocess.run(command, env=workspace.env | UV_ALONE, check=True, timeout=60)
        return subprocess.run([python, "-c", program], capture_output=True, text=True, check=True, timeout=60)

    done = after("install", "--no-index", "--find-links", wheels, "--upgrade", "model", "torch")
    assert done.stdout == "ours 0.9+rocm\n" and "instead of the torch 1" in done.stderr
    done = after("uninstall", "torch")
    assert (done.stdout, done.stderr) == ("ours 0.9+rocm\n", "")
    # A wheel that is named by its path is meant.
    assert after("install", "--no-index", wheels / "torch-1-py3-none-any.whl").stdout == "for CUDA 1\n"
    assert "not the SDK's" in workspace.run("venv", venv)


def test_a_folder_with_other_files_is_left_alone_and_a_moved_sdk_is_followed(with_torch):
    workspace, venv = with_torch, with_torch.folder / "env"
    write(workspace.folder / "thesis/chapter.txt", "mine")
    assert "is not a virtual environment" in workspace.run("venv", workspace.folder / "thesis", status=2)
    assert [path.name for path in (workspace.folder / "thesis").iterdir()] == ["chapter.txt"]

    subprocess.run([workspace.root / "the sdk's place/bin/python", "-m", "venv", "--without-pip", venv], check=True)
    write(venv / "pip.conf", "timeout = 7\n")
    assert "pip.conf is not in pip's format" in workspace.run("venv", venv, status=2)
    write(venv / "pip.conf", "# café\n[global]\n# slow here\ntimeout = 7\n".encode("latin-1"))
    workspace.run("venv", venv)
    moved = (workspace.root / "the sdk's place").rename(workspace.folder / "moved")
    workspace.run("venv", venv, "--prefix", moved)
    assert output_of(venv / "bin/python", "-c", "import torch; print(torch.__file__)").startswith(str(moved))
    settings = (venv / "pip.conf").read_text("latin-1")
    assert settings.startswith("# café\n[global]\n# slow here\ntimeout = 7") and settings.count("rocm-constraints") == 1


def test_an_sdk_with_no_python_packages_has_no_venv(diamond):
    assert "babs build pytorch" in diamond.run("venv", "env", status=1)


@needs_apt
def test_a_python_is_named_only_if_the_package_manager_offers_it(workspace):
    """conda-forge's is too new for this recipe, and apt knows only what the test tells it."""
    workspace.upstream("fussy", {})
    workspace.recipe("fussy", python={"versions": "<3.10"}, host_packages="python-headers")
    status = write(workspace.folder / "status", "")
    settings = f'Dir::State::status "{status}"; Dir::State::Lists "{workspace.root}"; Dir::Cache "";'
    workspace.env["APT_CONFIG"] = str(write(workspace.folder / "apt.conf", settings))
    output = workspace.run("build", "fussy", status=1)
    assert "no Python that the wanted recipes support" in output and "python3.9-dev" not in output
    write(
        status,
        "Package: python3.9-dev\nStatus: install ok installed\nVersion: 1\nArchitecture: all\nDescription: x\n",
    )
    assert "python3.9-dev" in workspace.run("build", "fussy", status=1)
    assert not (workspace.root / "builddir").exists()


def test_conda_forges_python_serves_only_the_python_packages(workspace):
    """So that adding PyTorch rebuilds no library."""
    workspace.script("library", "true", build_requires="tool==1")
    workspace.recipe("package", python={}, depends="library", host_packages="python-headers")
    workspace.settings(build="package", python="conda-forge")
    assert workspace.json("graph") == {"cpython": [], "library": [], "package": ["cpython", "library"]}
    assert workspace.json("deps")["missing"] == []
    workspace.change("package", python={"versions": "<3.12"})
    assert "conda-forge is not a Python that the wanted recipes support" in workspace.run("build", status=1)
