"""Each kind of mistake is reported at its line, and the right twin of each wrong kernel passes."""

import os
import re
import shutil
from pathlib import Path

import pytest
from emulation import PROGRAMS, compile_program, emulate, passed, run

FAILED = 123
TARGETS = ["gfx906", "gfx1031", "gfx1100"]
SOURCE = (PROGRAMS / "mistakes.hip").read_text().splitlines()
ALWAYS = {
    "overrun": "write outside an allocation: 4 bytes at offset 4000 of an allocation of 4000 bytes",
    "byte": "write outside an allocation: 1 byte at offset 3000001 of an allocation of 3000001 bytes",
    "pinned": "write outside an allocation: 1 byte at offset 10 of an allocation of 10 bytes",
    "page": "access outside an allocation: 1 byte at offset 4096 of an allocation of 4096 bytes",
    "registered": "write outside an allocation: 1 byte at offset 40 of an allocation of 40 bytes",
    "before_registered": "write outside an allocation: 1 byte at offset -1 of an allocation of 40 bytes",
    "unregistered": "use of freed memory: 1 byte at offset 0 of an allocation of 40 bytes",
    "freed": "use of freed memory: 4 bytes at offset 0 of an allocation of 256 bytes",
}
POOLED = {
    "pool_freed": "use of freed memory: 1 byte at offset 0 of an allocation of 4400 bytes",
    "pool_overrun": "write outside an allocation: 1 byte at offset 4000 of an allocation of 4000 bytes",
}
CHECKED = {
    "overread": "read outside an allocation: 4 bytes at offset 400 of an allocation of 400 bytes",
    "scalar_overread": "read outside an allocation: 4 bytes at offset 400 of an allocation of 400 bytes",
    "unwritten": "read of memory that was never written: 4 bytes at offset 0 of an allocation of 512 bytes",
    "unwritten_counter": "read of memory that was never written: 4 bytes at offset 0 of an allocation of 4 bytes",
    "pool_unwritten": "read of memory that was never written: 4 bytes at offset 0 of an allocation of 4000 bytes",
    "unwritten_member": "read of memory that was never written: 4 bytes at offset 28 of an allocation of 64 bytes",
    **dict.fromkeys(["skip_barrier", "race", "byte_race", "reuse", "two_writers", "histogram"], "race in LDS"),
    **dict.fromkeys(["waves_skip_barrier", "lanes_skip_barrier", "barrier_in_loop"], "only part of the workgroup"),
    **dict.fromkeys(["pinned_atomic", "managed_atomic"], "this atomic does nothing"),
}
MISTAKES = ALWAYS | POOLED | CHECKED
RIGHT = sorted([*MISTAKES, "lookalikes", "grid_barrier", "fork"])


@pytest.fixture(scope="module")
def program(sdk, tmp_path_factory):
    return compile_program(sdk, tmp_path_factory.mktemp("mistakes"), "mistakes", TARGETS, "-g")


def lines_marked(name):
    marks = (line.partition("// at ")[2].split(", ") for line in SOURCE)
    return {number for number, names in enumerate(marks, 1) if name in names}


def lines_reported(output):
    return {int(number) for number in re.findall(r"mistakes\.hip:(\d+) in ", output)}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_reported_at_its_line(sdk, program, name, target):
    options = target if name in ALWAYS else f"--check {target}"
    output = emulate(sdk, options, program, name, "wrong", status=FAILED)
    assert output.startswith(f"gpu-emulator: {MISTAKES[name]}"), output
    assert lines_reported(output) == lines_marked(name) != set(), output
    assert passed(output) == ([name] if name in CHECKED else [])  # only --check's findings let the program go on


@pytest.mark.parametrize("options", [*TARGETS, "--seed 1 gfx1100"])
def test_the_right_twins_pass(sdk, program, options):
    assert emulate(sdk, f"--check {options}", program).splitlines() == [f"ok {name}" for name in RIGHT]


@pytest.mark.parametrize("order", range(4))
def test_a_race_names_both_threads_in_whatever_order_they_ran(sdk, program, order):
    output = emulate(sdk, f"--check --seed {order} gfx1100", program, "reuse", "wrong", status=FAILED)
    steps = re.findall(r"^ (read|write):\n(?:  .*\n)+?  thread: +\((\d+), 0, 0\)", output, re.MULTILINE)
    assert len(steps) == 2
    assert int(dict(steps)["read"]) < 96 < int(dict(steps)["write"]) == 127


def test_a_child_process_fails_the_run(sdk, program):
    output = emulate(sdk, "gfx1100", "sh", "-c", '"$0" overrun wrong 2>/dev/null; true', program, status=FAILED)
    assert output.endswith("\n  stopped overrun(int*, int)\n")


def test_an_outer_emulator_checks_an_inner_one(sdk, program, tmp_path):
    inner = ["sh", "-c", '"$0" gfx906 -- "$1" race wrong; true', sdk / "bin/gpu-emulator", program]
    assert "race in LDS" in emulate(sdk, "--check gfx1100", *inner, status=FAILED)
    (tmp_path / "known").write_text("race *\n")
    assert emulate(sdk, "--check --suppress known gfx1100", *inner, cwd=tmp_path) == "ok race\n"


def test_suppressions(sdk, program, tmp_path):
    def suppress(text, status):
        (tmp_path / "known").write_text(text)
        return emulate(sdk, "--check --suppress known gfx1100", program, "race", "wrong", status=status, cwd=tmp_path)

    summary = suppress("barrier *\nrace other*\n", FAILED).splitlines()[-1]
    assert summary == "  race void reverse<int, true>(int*)"
    assert suppress(summary, 0) == suppress("# The reason.\nrace *reverse<*\n", 0) == "ok race\n"
    assert "known:2: expected" in suppress("\nraces *\n", 125)


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_gdb_stops_where_the_kernel_was_launched(sdk, program):
    gdb = ["gdb", "-nx", "-batch", "-ex=run", "-ex=backtrace", "--args"]
    output = emulate(sdk, "gfx1100", *gdb, program, "overrun", "wrong", status=FAILED)
    [line] = [number for number, text in enumerate(SOURCE, 1) if text.endswith("// launches overrun")]
    assert re.search(rf"^#\d+ .*mistakes\.hip:{line}$", output, re.MULTILINE), output


@pytest.mark.parametrize("target", TARGETS)
def test_a_grid_barrier_ends_on_one_core(sdk, program, target):
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    assert passed(emulate(sdk, target, *one_core, program, "grid_barrier")) == ["grid_barrier"]


def test_the_emulator_starts_with_the_hosts_address_sanitizer_preloaded(sdk):
    env = {"LD_PRELOAD": run("cc", "-print-file-name=libasan.so").strip(), "ASAN_OPTIONS": "detect_leaks=0"}
    assert "gfx1031" in run(sdk / "bin/gpu-emulator", "gfx1031", "--", sdk / "bin/rocminfo", env=env)


def test_a_program_with_address_sanitizer(sdk, tmp_path):
    runtime = run(sdk / "llvm/bin/clang", "-print-runtime-dir").strip()
    if not list(Path(runtime).glob("libclang_rt.asan*")):
        pytest.skip("this LLVM has no AddressSanitizer")
    program = compile_program(sdk, tmp_path, "mistakes", ["gfx1031"], "-fsanitize=address", "-O0")
    assert passed(emulate(sdk, "gfx1031", program, "race", env={"ASAN_OPTIONS": "detect_leaks=0"})) == ["race"]
