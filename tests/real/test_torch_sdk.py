"""PyTorch and what is built on it, in a workspace that has the `pytorch` profile. `.ci/long` builds one."""

import os
import re
import shutil
import socket
import subprocess

import cmake
import ninja
import pytest
from harness import write

NO_GPU = {"PATH": "/usr/bin:/bin", "ROCR_VISIBLE_DEVICES": "-1"}
RECIPES = {"torch": "pytorch", "torchvision": "torchvision", "torchaudio": "torchaudio", "deepspeed": "DeepSpeed"}
EXTENSION = """\
    #include <ATen/ATen.h>
    #include <ATen/cuda/CUDAContext.h>
    #include <torch/library.h>
    __global__ void twice_kernel(const float *in, float *out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }
    at::Tensor twice(const at::Tensor &in) {
      if (in.is_cpu()) return 2 * in;
      auto out = at::empty_like(in);
      auto stream = at::cuda::getCurrentCUDAStream();
      twice_kernel<<<1, in.numel(), 0, stream>>>(in.const_data_ptr<float>(), out.mutable_data_ptr<float>());
      return out;
    }
    TORCH_LIBRARY(demo, library) { library.def("twice", twice); }
"""
LOAD_EXTENSION = """
import torch, torch.utils.cpp_extension as extension
extension.load("demo", ["demo.cu"], build_directory=".", is_python_module=False)
print(torch.ops.demo.twice(torch.ones(2)).tolist())
"""
ALL_REDUCE = """\
    import torch, torch.distributed as distributed
    distributed.init_process_group("gloo")
    total = torch.tensor(distributed.get_rank() + 1)
    distributed.all_reduce(total)
    if distributed.get_rank() == 0:
        print("total", total.item())
    distributed.destroy_process_group()
"""
CMAKE_PROJECT = """\
    cmake_minimum_required(VERSION 3.18)
    project(app CXX)
    find_package(Torch REQUIRED)
    add_executable(app app.cpp)
    target_compile_options(app PRIVATE -fopenmp)
    target_link_libraries(app ${TORCH_LIBRARIES} -fopenmp)
"""
CMAKE_PROGRAM = """\
    #include <ATen/Parallel.h>
    #include <ATen/core/Tensor.h>
    #include <ATen/ops/ones.h>
    #include <atomic>
    #include <iostream>
    int main() {
      std::atomic<int> threads = 0;
      at::set_num_threads(7);
      at::parallel_for(0, 1000, 1, [&](int64_t, int64_t) { threads++; });
      std::cout << threads << " threads, " << at::ones({5}, at::kCUDA).sum().item<float>();
    }
"""
WORKERS = """
import ctypes, glob, os, torch
blas_threads = ctypes.CDLL("libopenblas.so.0").openblas_get_num_threads
torch.set_num_threads(3)
work = lambda _: (os.getpid(), blas_threads(), torch.ones(300, 300).exp().sum())
[(worker, in_worker, _)] = torch.utils.data.DataLoader([0], num_workers=1, collate_fn=work)
print(blas_threads(), in_worker, glob.glob(f"/dev/shm/__KMP*_{worker}_*"))
"""
GENERATE = """
import transformers
generate = transformers.pipeline("text-generation", "distilbert/distilgpt2", device="cpu")
print(generate("One, two, three, four,", max_new_tokens=4, do_sample=False)[0]["generated_text"])
"""


@pytest.fixture(scope="module")
def sdk(built, require):
    require("pytorch")
    return built / "sdk"


@pytest.fixture
def targets(sdk):
    return (sdk / ".info/gpu-targets").read_text().split()


@pytest.fixture
def run(tmp_path):
    def run(*command, status=0, **variables):
        env = NO_GPU | {"HOME": str(tmp_path)} | variables
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=600)
        assert done.returncode == status, done.stdout + done.stderr
        return (done.stderr if status else done.stdout).strip()

    return run


def sourced(sdk, *command):
    return ["bash", "-c", 'source "$0/bin/env_rocm.sh" && exec "$@"', sdk, *command]


def test_torch_is_built_for_rocm_and_the_targets(sdk, targets, run):
    program = "import torch; print(torch.version.hip, torch._C._cuda_getArchFlags())"
    hip, *architectures = run(sdk / "bin/python", "-c", program).split()
    assert hip.startswith("6.4.") and architectures == targets


def test_all_three_hold_exactly_the_targets(sdk, targets, workspace, require):
    require("torchvision", "DeepSpeed")
    held = {row["path"]: row["targets"] for row in workspace.json("kernels", sdk, status=None)["libraries"]}
    for library in ("libtorch_hip.so", "torchvision/_C.so", "fused_adam_op", "quantizer_op"):
        assert [found for path, found in held.items() if library in path] == [targets]


@pytest.mark.parametrize("package", RECIPES)
def test_each_package_imports_with_no_environment(sdk, run, require, package):
    require(RECIPES[package])
    assert run(sdk / "bin/python", "-c", f"import {package}; print({package}.__file__)").endswith("__init__.py")


def test_a_moved_sdk_loads_only_its_own_libraries(sdk, run, require, tmp_path):
    require(*RECIPES.values())
    moved = shutil.copytree(sdk, tmp_path / "else where", symlinks=True)
    program = "import torch, torchvision, torchaudio, deepspeed; print(open('/proc/self/maps').read())"
    loaded = run(*sourced(moved, "python", "-c", program))
    assert f"{moved}/lib/librocblas.so" in loaded and str(sdk.parent) not in loaded
    shutil.rmtree(moved)


def test_ds_report_shows_the_operators_as_installed(sdk, run, require):
    require("DeepSpeed")
    report = run(*sourced(sdk, "ds_report"), DS_ACCELERATOR="cuda")
    assert set(re.findall(r"^(\w+) \.+ \S*\[YES\]", report, re.MULTILINE)) == {"cpu_adam", "fused_adam", "quantizer"}


@pytest.mark.parametrize("recipe", ["pytorch", "DeepSpeed"])
def test_the_examples_say_that_there_is_no_gpu_and_work_on_the_cpu(sdk, run, require, recipe):
    require(recipe)
    script = sdk / "docs/examples" / recipe.lower() / "run"
    assert run(script, status=1).endswith("No usable GPU was found. `babs doctor` says why.")
    assert "gave the right result" in run(script, "cpu")


def test_torchrun_adds_up_across_two_processes(sdk, run, tmp_path):
    write(tmp_path / "add.py", ALL_REDUCE)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = ["--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    assert "total 3" in run(sdk / "bin/torchrun", "--nproc-per-node=2", *address, "add.py")


def test_a_hip_extension_compiles_and_loads(sdk, targets, run, tmp_path, workspace):
    write(tmp_path / "demo.cu", EXTENSION)
    assert run(*sourced(sdk, "python", "-c", LOAD_EXTENSION)).endswith("[2.0, 2.0]")
    (library,) = workspace.json("kernels", tmp_path / "demo.so", status=None)["libraries"]
    assert library["targets"] == targets


def test_a_cmake_project_gets_the_gpus_operators_and_pytorchs_threads(sdk, targets, run, tmp_path):
    write(tmp_path / "CMakeLists.txt", CMAKE_PROJECT)
    write(tmp_path / "app.cpp", CMAKE_PROGRAM)
    prefix = run(sdk / "bin/python", "-c", "import torch; print(torch.utils.cmake_prefix_path)")
    tools = f"{cmake.CMAKE_BIN_DIR}:{ninja.BIN_DIR}:/usr/bin:/bin"
    run(*sourced(sdk, "cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", "."), PATH=tools)
    run(*sourced(sdk, "ninja"), PATH=tools)
    assert run(sdk / "bin/gpu-emulator", targets[0], "--", "./app", ROCR_VISIBLE_DEVICES="0") == "7 threads, 5"


def test_the_count_of_threads_reaches_blas_and_a_worker_leaves_no_file(sdk, run):
    assert run(sdk / "bin/python", "-c", WORKERS) == "3 1 []"


def test_transformers_in_a_venv_keeps_our_torch_and_generates(sdk, workspace, run, tmp_path):
    workspace.run("-C", sdk.parent, "venv", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    run(python, "-m", "pip", "install", "transformers[torch]", **os.environ)
    assert run(python, "-c", "import torch; print(torch.__file__)").startswith(str(sdk))
    assert "four, five, six" in run(python, "-c", GENERATE, **os.environ)
