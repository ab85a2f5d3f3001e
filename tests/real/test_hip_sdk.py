"""The SDK works as built and after a move. With --every-target, it does for each family of the menu too."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import write

from rocmbuild.gpu.targets import known_targets, processor

NO_ENVIRONMENT = {"PATH": "/usr/bin:/bin"}
NO_PROGRAMS = ("env_rocm.sh", ".lst", ".cfg", "driver.d")
PROGRAM = """\
    #include <hip/hip_runtime.h>
    #include <cstdio>
    #include <vector>
    __global__ void lanes(int *x) { *x = warpSize; }
    int main() {
      std::vector<int> count(1);
      std::puts(hipGetErrorName(hipGetDeviceCount(count.data())));
    }
"""
RUN_TIME_COMPILER = """\
    #include <hip/hiprtc.h>
    #include <cstdio>
    int main(int, const char **option) {
      hiprtcProgram program;
      size_t size = 0;
      hiprtcCreateProgram(&program, "__global__ void k(float *x) { *x = sinf(*x); }", "k", 0, 0, 0);
      if (hiprtcCompileProgram(program, 1, option + 1) || hiprtcGetCodeSize(program, &size)) return 1;
      static char code[1 << 20];
      hiprtcGetCode(program, code);
      std::fwrite(code, 1, size, std::fopen("kernel.co", "w"));
    }
"""
HOST_PROGRAM = """\
    #include <hip/hip_runtime.h>
    #include <hip/hiprtc.h>
    #include <chrono>
    #include <cstdio>
    int main() {
      int major, minor;
      if (!hiprtcVersion(&major, &minor)) std::puts(hipGetErrorName(hipGetDeviceCount(&major)));
    }
"""
OPENMP_PROGRAM = """\
    #include <omp.h>
    #include <cstdio>
    int main() {
      int sum = 0;
    #pragma omp parallel num_threads(3) reduction(+ : sum)
      sum += 1 + omp_get_thread_num();
      std::printf("%d", sum);
    }
"""
# The ways in which a CMake project can use HIP.
CMAKE = {
    "language": "enable_language(HIP)\nadd_executable(demo x.hip)",
    "package": """set(CMAKE_CXX_COMPILER amdclang++)\nenable_language(CXX)\nfind_package(hip REQUIRED)
        add_executable(demo x.cpp)\ntarget_link_libraries(demo hip::device)""",
    "host compiler": """enable_language(CXX)\nfind_package(hip REQUIRED)\nfind_package(hiprtc REQUIRED)
        add_executable(demo host.cpp)\ntarget_link_libraries(demo hip::host hiprtc::hiprtc)
        target_compile_features(demo PRIVATE cxx_std_20)""",
    "hip_add_executable": """enable_language(CXX)\nset(CMAKE_MODULE_PATH $ENV{ROCM_PATH}/lib/cmake/hip)
        find_package(HIP MODULE REQUIRED)\nset_source_files_properties(x.cpp PROPERTIES HIP_SOURCE_PROPERTY_FORMAT 1)
        hip_add_executable(demo x.cpp)""",
}
CANNOT_START = re.compile(
    r"error while loading|symbol lookup error|Can't locate|Traceback|SyntaxWarning|: (command )?not found"
)


def pytest_generate_tests(metafunc):
    if "sdk" in metafunc.fixturenames:
        families = dict.fromkeys(target.family for target in known_targets().values())
        kinds = [*families, "two families"] if metafunc.config.getoption("--every-target") else ["as built", "moved"]
        metafunc.parametrize("sdk", kinds, indirect=True, scope="module")


@pytest.fixture(scope="module")
def sdk(request, built, new_workspace):
    if request.param == "as built":
        return built / "sdk"
    real = new_workspace()
    if request.param != "moved":
        targets = [name for name, target in known_targets().items() if target.family == request.param]
        assert set(real.build("--gfx", ",".join(targets or ["gfx90a", "gfx1030"]))) <= {"rocRAND"}
        return real.sdk
    assert real.build() == []
    moved = real.sdk.rename(real.folder / "elsewhere")
    shutil.rmtree(real.root)
    return moved


@pytest.fixture
def run(tmp_path):
    def run(*command, env=NO_ENVIRONMENT, check=True):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=300)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def targets_of(sdk):
    targets = (sdk / ".info/gpu-targets").read_text().split()
    assert targets
    return targets


def expected_wavefronts(sdk):
    return wavefronts_of(map(processor, targets_of(sdk)))


def wavefronts_of(targets):
    return {target: {32 if target.startswith("gfx1") else 64} for target in targets}


def wavefronts_in(file, sdk, run, tmp_path):
    """Each target in the file, with the wavefront sizes that its kernels' own notes state."""
    shutil.copy(file, tmp_path / "fat")
    run(sdk / "llvm/bin/llvm-objdump", "--offloading", "fat")
    found = {}
    for code in tmp_path.glob("fat*amdhsa*"):
        sizes = re.findall(r"\.wavefront_size: +(\d+)", run(sdk / "llvm/bin/llvm-readelf", "--notes", code))
        found.setdefault(re.search(r"gfx\w+", code.name)[0], set()).update(map(int, sizes))
    return found


def test_a_hip_program_compiles_for_the_targets_and_starts(sdk, run, tmp_path):
    write(tmp_path / "x.hip", PROGRAM)
    run(sdk / "bin/hipcc", "x.hip")
    assert wavefronts_in(tmp_path / "a.out", sdk, run, tmp_path) == expected_wavefronts(sdk)
    assert run("./a.out", env={"ROCR_VISIBLE_DEVICES": "-1"}) == "hipErrorNoDevice\n"


def test_a_hip_program_compiles_for_every_target_of_the_menu(built, run, tmp_path):
    write(tmp_path / "x.hip", PROGRAM)
    run(built / "sdk/bin/hipcc", "x.hip", f"--offload-arch={','.join(known_targets())}")
    assert wavefronts_in(tmp_path / "a.out", built / "sdk", run, tmp_path) == wavefronts_of(known_targets())


def test_babs_accepts_the_features_that_the_compiler_does(built, run):
    for name, target in known_targets().items():
        for feature in ("sramecc", "xnack"):
            arch = f"--offload-arch={name}:{feature}+"
            output = run(built / "sdk/llvm/bin/clang", "-###", "-xhip", "/dev/null", arch, check=False)
            assert ("invalid target ID" not in output) == (feature in target.features), arch


@pytest.fixture(scope="module")
def cmake_4(tmp_path_factory):
    """The folder of its programs. babs itself builds with CMake 3."""
    folder = tmp_path_factory.mktemp("cmake")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "-t", folder, "cmake==4.*"], check=True, timeout=600)
    return folder / "cmake/data/bin"


def check_cmake_project(way, cmake, sdk, run, tmp_path):
    import ninja

    for name, text in (("x.hip", PROGRAM), ("x.cpp", PROGRAM), ("host.cpp", HOST_PROGRAM)):
        write(tmp_path / name, text)
    write(tmp_path / "CMakeLists.txt", f"cmake_minimum_required(VERSION 3.21)\nproject(demo NONE)\n{CMAKE[way]}\n")
    env = {"PATH": f"{cmake}:{ninja.BIN_DIR}:/usr/bin:/bin", "CXX": os.environ.get("CXX", "c++")}
    run("bash", "-c", 'source "$0/bin/env_rocm.sh" && cmake -G Ninja . && ninja', sdk, env=env)
    assert run("./demo", env={"ROCR_VISIBLE_DEVICES": "-1"}) == "hipErrorNoDevice\n"
    if way != "host compiler":
        assert wavefronts_in(tmp_path / "demo", sdk, run, tmp_path) == expected_wavefronts(sdk)


def test_cmake_finds_the_hip_language_after_sourcing(sdk, run, tmp_path):
    import cmake

    check_cmake_project("language", cmake.CMAKE_BIN_DIR, sdk, run, tmp_path)


@pytest.mark.parametrize("way", CMAKE)
def test_a_cmake_4_project_builds_and_starts_with_no_environment(way, cmake_4, built, run, tmp_path):
    check_cmake_project(way, cmake_4, built / "sdk", run, tmp_path)


def test_every_program_starts(built, tmp_path):
    sdk = built / "sdk"
    programs = [path for path in (*sdk.glob("bin/*"), *sdk.glob("llvm/bin/*")) if not path.name.endswith(NO_PROGRAMS)]
    assert {"hipcc", "roc-obj-ls", "amdclang++", "llvm-symbolizer"} <= {path.name for path in programs}
    for program in programs:
        options = {"cwd": tmp_path, "env": NO_ENVIRONMENT, "stdin": subprocess.DEVNULL, "timeout": 300}
        first = [sdk / "llvm/bin"] if program.name == "hipcc_cmake_linker_helper" else []
        done = subprocess.run([program, *first, "--help"], capture_output=True, text=True, **options)
        assert 0 <= done.returncode not in (126, 127) and not CANNOT_START.search(done.stderr), (program, done.stderr)


def test_roc_obj_extracts_the_code_objects(built, run, tmp_path):
    write(tmp_path / "x.hip", PROGRAM)
    run(built / "sdk/bin/hipcc", "x.hip")
    run(built / "sdk/bin/roc-obj", "--disassemble", "a.out")
    listings = [path.read_text() for path in tmp_path.glob("a.out*gfx*.s")]
    assert len(listings) == len(targets_of(built / "sdk")) and all("s_endpgm" in text for text in listings)


@pytest.mark.parametrize("named", ["", "gfx1031"])
def test_hipcc_takes_its_source_and_target_from_a_response_file(built, run, tmp_path, named):
    write(tmp_path / "x.hip", PROGRAM)
    write(tmp_path / "arguments", f'-Werror -c "x.hip" {named and "--offload-arch=" + named}')
    run(built / "sdk/bin/hipcc", "@arguments")
    expected = {named} if named else set(map(processor, (built / "sdk/.info/gpu-targets").read_text().split()))
    assert set(re.findall(r"amdhsa--(gfx\w+)", (tmp_path / "x.o").read_text("latin-1"))) == expected


@pytest.mark.parametrize("flag", ["-S", "-MM", "-fsyntax-only"])
def test_hipcc_gives_no_flag_of_the_linker_to_a_command_that_does_not_link(built, run, tmp_path, flag):
    write(tmp_path / "x.hip", "int x;")
    assert "unused" not in run(built / "sdk/bin/hipcc", "-Werror", flag, "x.hip")


def test_a_program_does_not_load_llvm_until_it_needs_it(built, run):
    for library in ("libamdhip64.so", "libhiprtc.so"):
        loaded = run("ldd", built / "sdk/lib" / library)
        assert "libstdc++" in loaded and "libLLVM" not in loaded


def test_hipconfig_names_the_sdks_headers_alone(built, run):
    assert re.findall(r"-I(\S+)", run(built / "sdk/bin/hipconfig", "--cpp_config")) == [f"{built}/sdk/include"]


@pytest.mark.parametrize("compiler", ["hipcc", "amdclang++"])
def test_openmp_links_and_runs(built, run, tmp_path, compiler):
    llvm = built / "sdk/lib/llvm"
    if (llvm / "host").exists() and not any(llvm.glob("lib*/libomp.so")):
        pytest.skip("the host's LLVM lacks its OpenMP package")
    write(tmp_path / "x.cpp", OPENMP_PROGRAM)
    run(built / "sdk/bin" / compiler, "-fopenmp", "x.cpp")
    assert run("./a.out", env={}) == "6"


@pytest.mark.parametrize("example", ["hip-make", "hip-cmake", "hiprtc"])
def test_the_examples_compile_and_say_that_there_is_no_gpu(built, run, example):
    import cmake

    env = {"PATH": f"{cmake.CMAKE_BIN_DIR}:/usr/bin:/bin", "ROCR_VISIBLE_DEVICES": "-1"}
    output = run(built / "sdk/docs/examples" / example / "run", env=env, check=False)
    assert output.endswith("No usable GPU was found. `babs doctor` says why.\n") and "warning" not in output


def test_hiprtc_compiles_a_kernel(sdk, run, tmp_path):
    write(tmp_path / "x.cpp", RUN_TIME_COMPILER)
    run(sdk / "bin/hipcc", "x.cpp", "-lhiprtc")
    for target, (size,) in expected_wavefronts(sdk).items():
        run("./a.out", f"--offload-arch={target}", env={})
        notes = run(sdk / "llvm/bin/llvm-readelf", "--notes", "kernel.co")
        assert f"--{target}" in notes and f".wavefront_size: {size}" in notes


def test_rocrand_holds_exactly_the_targets(sdk, run, tmp_path, workspace):
    assert wavefronts_in(sdk / "lib/librocrand.so", sdk, run, tmp_path) == expected_wavefronts(sdk)
    (library,) = workspace.json("kernels", sdk / "lib/librocrand.so", status=None)["libraries"]
    assert library["targets"] == targets_of(sdk)


def test_rocminfo_and_rocm_smi_start_with_no_environment(sdk, run):
    assert "ROCk module" in run(sdk / "bin/rocminfo", env={}, check=False)
    output = run(sdk / "bin/rocm-smi", check=False)
    assert re.search("Driver not initialized|ROCm System Management Interface", output), output
