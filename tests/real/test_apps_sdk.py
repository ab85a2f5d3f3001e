"""The three programs on ggml, side by side in a workspace that has them. `.ci/long` builds one."""

import re
import subprocess

import pytest

FOLDERS = {
    "llama-cli": "lib",
    "llama-server": "lib",
    "whisper-cli": "whisper.cpp/lib",
    "whisper-server": "whisper.cpp/lib",
    "sd-cli": "stable-diffusion.cpp/lib",
    "sd-server": "stable-diffusion.cpp/lib",
}


@pytest.fixture
def sdk(built, require):
    for name in ("llama_cpp", "whisper_cpp", "stable_diffusion_cpp"):
        require(name)
    return (built / "sdk").resolve()


@pytest.mark.parametrize("program", FOLDERS)
def test_each_loads_only_its_own_ggml_whatever_the_library_path_and_current_folder_hold(sdk, program, tmp_path):
    others = [sdk / folder for folder in set(FOLDERS.values()) - {FOLDERS[program]}] if program[0] != "l" else []
    (tmp_path / "libggml-cpu-stray.so").write_bytes((sdk / "lib/libggml-cpu-x64.so").read_bytes())
    env = {"LD_DEBUG": "files", "LD_LIBRARY_PATH": ":".join(map(str, others)), "ROCR_VISIBLE_DEVICES": "-1"}
    command = [sdk / "bin" / program, "-m", "absent", *["-p", "x"] * (program == "sd-cli")]
    output = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=120).stderr
    loaded = [(sdk / path).resolve() for path in re.findall(r"calling init: (.*libggml.*)", output)]
    assert {path.parent for path in loaded} == {sdk / FOLDERS[program]}
    assert {"libggml-hip", "libggml-cpu-x64", "libggml-cpu-haswell"} <= {path.name.split(".")[0] for path in loaded}


def test_the_tools_of_the_build_stay_out(sdk):
    assert not (sdk / "bin/node").exists() and not (sdk / "share/llama_cpp_ui").exists()
