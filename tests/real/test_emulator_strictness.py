"""The emulator shows a kernel's mistakes, and counts its work."""

import json
import re

import pytest
from emulation import compile_program, emulate, passed

STOPPED = 123


@pytest.fixture(scope="module")
def program(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    return compile_program(built / "sdk", folder, "faults", ["gfx1100"], "-fgpu-flush-denormals-to-zero")


@pytest.fixture
def faults(built, program):
    return lambda name, options="", **more: emulate(built / "sdk", f"{options} gfx1100", program, name, **more)


@pytest.mark.parametrize(
    ("name", "message", "kernel", "instruction"),
    [
        ("read_past_the_end", "outside an allocation: .* offset 4096 of an allocation of 4096", "", "global_load_b32"),
        ("write_through_null", "unmapped address 0x8\n", "", "flat_store_b32"),
        ("host_pointer", "unmapped address", "write_first", "global_store_b32"),
        ("freed_pointer", "use of freed memory", "write_first", "global_store_b32"),
        ("overrun_lds", r"(?s)outside LDS: 4 bytes at offset 256 of 256 .*\(63, 0, 0\)", "", "ds_store_b32"),
        ("overrun_scratch", "outside the thread's scratch", "", "flat_store_b32"),
        ("misalign_atomic", "not aligned", "", "global_atomic_add_u32"),
        ("fail_assertion", r"(?s)assertion `x\[0\] == 42' failed.*trapped", "", "s_trap 2"),
        ("use_unknown_instruction", "this instruction is not emulated", "", "v_cubeid_f32 v0, v0, v0, v0"),
        ("run_garbage", "no instruction of gfx1100", "", ".long 0xffffffff"),
    ],
)
def test_a_fault_names_the_kernel_and_the_instruction(faults, name, message, kernel, instruction):
    output = faults(name, status=STOPPED)
    assert re.search(message, output), output
    assert f"kernel:      {kernel or name}(int*)\n  instruction: {instruction}" in output


def test_a_gpu_cannot_use_the_memory_of_another(faults):
    assert "in a buffer that GPU 1 may not use" in faults("other_gpu", "gfx1100", status=STOPPED)


def test_fresh_memory_and_lds_and_what_lies_beyond_lds_are_poisoned(faults):
    assert faults("fresh_memory").split() == ["fffafffa"] * 4


def test_an_output_modifier_is_ignored_in_ieee_mode(faults):
    assert faults("output_modifier").split() == ["3", "6"]


def test_what_is_zero_on_hardware_is_zero(faults):
    assert passed(faults("zeros")) == ["zeros"]


@pytest.mark.parametrize(
    ("driver", "line", "accepted"),
    [
        ("new", "cwsr_size 8192000", True),
        ("new", "cwsr_size 81920", False),
        ("new", "ctl_stack_size 8192", False),
        ("old", "lds_size_in_kb 64", True),
        ("old", "lds_size_in_kb 128", False),
    ],
)
def test_a_queue_needs_the_right_save_area(built, program, driver, line, accepted):
    """A changed line of the topology misleads the runtime into asking for another size."""
    properties = '"$GPU_EMULATOR_ROOT/sys/class/kfd/kfd/topology/nodes/1/properties"'
    script = f'sed -i "s/^{line.split()[0]} .*/{line}/" {properties} && {{ "$0" zeros || true; }}'
    output = emulate(built / "sdk", f"--driver {driver} gfx1100", "sh", "-c", script, program)
    assert (passed(output) == ["zeros"]) == accepted


def test_a_doorbell_that_goes_back_loses_no_packet(built, tmp_path):
    program = compile_program(built / "sdk", tmp_path, "doorbells", ["gfx1100"], "-lhsa-runtime64")
    for target in ("gfx1100", "gfx803"):
        assert passed(emulate(built / "sdk", target, program)) == ["both packets"]


def test_a_seed_shows_a_missing_barrier(faults):
    assert {"with the barrier", "without the barrier"} <= set(passed(faults("races")))
    shuffled = [passed(faults("races", f"--seed {number}")) for number in range(4)]
    assert all("with the barrier" in checks and "groups in order" not in checks for checks in shuffled)
    assert any("without the barrier" not in checks for checks in shuffled)


def test_statistics(faults, tmp_path):
    (tmp_path / "notes").write_text("mine\n")
    assert "not an earlier output" in faults("count", "--stats notes", cwd=tmp_path, status=125)
    assert (tmp_path / "notes").read_text() == "mine\n"
    for _ in range(2):
        faults("count", "--stats stats", cwd=tmp_path)
    dispatches = [json.loads(line) for line in (tmp_path / "stats").read_text().splitlines()]
    [counted] = [each for each in dispatches if each["kernel"] == "counted(int const*, long*)"]
    items, waves = 3 * 64, 3 * 2
    expected = {
        "target": "gfx1100",
        "grid": [items, 1, 1],
        "lds_size": 64 * 32 * 4,
        "global_bytes_read": items * 4,
        "global_bytes_written": items * 8,
        "global_bytes": items * 12,
        "lds_instructions": waves * 2,
        "lds_bytes": items * 8,
        "lds_bank_conflicts": waves * 31,  # the stores; the loads are of one word, which all lanes get at once
    }
    assert {key: counted[key] for key in expected} == expected
    in_lanes = sum(counted[f"{unit}_instructions"] for unit in ("vector", "lds", "memory"))
    assert counted["lane_instructions"] == 32 * in_lanes
    assert counted["wave_instructions"] == in_lanes + counted["scalar_instructions"]
