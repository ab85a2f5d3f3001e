"""`babs profile`, and the emulator's flags of `babs run`."""

import json
import re
import subprocess

import pytest
from emulation import PROGRAMS, RECIPE_TESTS, run
from harness import ROOT, write

TARGETS = ["gfx906", "gfx90a", "gfx1010", "gfx1031", "gfx1100"]


@pytest.fixture(scope="module")
def compiled(built, tmp_path_factory):
    """The program, and for each target what the compiler says of each kernel."""
    program = tmp_path_factory.mktemp("needs") / "needs"
    flags = ["-std=c++20", f"-I{RECIPE_TESTS}", f"--offload-arch={','.join(TARGETS)}"]
    said = run(
        built / "sdk/bin/hipcc", PROGRAMS / "needs.hip", "-o", program, *flags, "-Rpass-analysis=kernel-resource"
    )
    remarks = [dict(re.findall(r"remark: +([^:]+): (\w+)", text)) for text in said.split("Function Name")[1:]]
    symbols = re.findall(r"Function Name: (\w+)", said)
    each = len(symbols) // len(TARGETS)
    return program, {(sorted(TARGETS)[i // each], symbol): remarks[i] for i, symbol in enumerate(symbols)}


@pytest.fixture
def babs(built):
    def babs(*arguments, before=(), status=0):
        done = subprocess.run([*before, ROOT / "babs", "-C", built, *arguments], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout

    return babs


def by_name(answer):
    return {row["kernel"].partition("(")[0]: row for row in json.loads(answer)["kernels"]}


@pytest.mark.parametrize("target", TARGETS)
def test_what_kernels_need_is_what_the_compiler_says(babs, compiled, target):
    program, remarks = compiled
    rows = by_name(babs("profile", "--json", "--emulate", target, "--", program))
    for name in ("plain", "many_registers", "much_lds", "spilling"):
        row, said = rows[name], remarks[target, rows[name]["symbol"]]
        assert row["spills"] == int(said["VGPRs Spill"])
        assert row["scratch_size"] == int(said["ScratchSize [bytes/lane]"])
        assert row["lds_size"] == int(said["LDS Size [bytes/block]"])
        if name != "spilling":  # it is launched with a smaller workgroup than it was compiled for
            assert row["occupancy"]["waves"] == int(said["Occupancy [waves/SIMD]"])
    limits = [rows[name]["occupancy"]["limited_by"] for name in ("plain", "many_registers", "much_lds", "dynamic_lds")]
    assert limits == [None, "VGPRs", "LDS", "LDS"]
    assert rows["spilling"]["spills"] > 0
    assert (rows["dynamic_lds"]["calls"], rows["dynamic_lds"]["lds_size"]) == (3, 32768)
    assert (rows["plain"]["calls"], rows["plain"]["global_bytes"]) == (3, 3 * 2 * 256 * 4)
    assert rows["much_lds"]["lds_bank_conflicts"] == 8 * 31


def test_the_table_and_the_trace_say_that_counts_are_not_times(babs, compiled, tmp_path):
    trace = tmp_path / "trace.json"
    output = babs("profile", "--emulate", "gfx1100", "--trace", trace, compiled[0], "--fail", status=1)
    assert output.startswith("done\ncalls  instructions")
    assert re.search(r"^3 .* 16/16 +plain\(int\*\)$", output, re.MULTILINE)
    assert output.endswith("are counts, not times.\n")
    track, *calls = json.loads(trace.read_text())["traceEvents"]
    assert "stands for one wave instruction" in track["args"]["name"]
    assert [call["name"] for call in calls].count("plain(int*)") == 3

    babs("profile", "--trace", compiled[0], "true", status=2)
    assert compiled[0].read_bytes().startswith(b"\x7fELF")


def test_a_crash_is_named(built):
    command = [ROOT / "babs", "-C", built, "profile", "--emulate", "gfx1100", "--", "sh", "-c", "kill -KILL $$"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 137
    assert "A signal ended the command (Killed)" in done.stderr


def test_a_card_gets_times(babs, built, compiled, tmp_path):
    """babs itself runs under the emulator, which so stands for a card."""
    card, trace = [built / "sdk/bin/gpu-emulator", "gfx1100", "--"], tmp_path / "trace.json"
    rows = by_name(babs("profile", "--json", "--trace", trace, "--", compiled[0], before=card))
    assert (rows["plain"]["calls"], rows["many_registers"]["vgprs"]) == (3, 151)
    spans = [event["dur"] for event in json.loads(trace.read_text())["traceEvents"] if event["name"] == "plain(int*)"]
    assert len(spans) == 3
    assert sum(spans) * 1000 == pytest.approx(rows["plain"]["nanoseconds"])
    assert min(spans) > 0


def test_a_program_that_copies_a_few_bytes_back_can_be_profiled(babs, built, tmp_path):
    source = """#include <hip/hip_runtime.h>
        __global__ void one(int *x) { *x = 1; }
        int main() {
          int *x, back;
          if (hipMalloc(&x, 4)) return 1;
          one<<<1, 1>>>(x);
          return hipMemcpy(&back, x, 4, hipMemcpyDeviceToHost) || back != 1;
        }"""
    run(built / "sdk/bin/hipcc", "--offload-arch=gfx1100", write(tmp_path / "x.hip", source), cwd=tmp_path)
    assert "one" in by_name(babs("profile", "--json", "--emulate", "gfx1100", "--", tmp_path / "a.out"))


def test_run_passes_its_flags_to_the_emulator(babs, tmp_path):
    flags = ["--check", "--seed", "0", "--stats", tmp_path / "stats"]
    variables = [f"GPU_EMULATOR_{name}" for name in ("CHECK", "SEED", "STATS")]
    assert babs("run", "--emulate", "gfx1100", *flags, "printenv", *variables) == f"1\n0\n{tmp_path}/stats\n"
    babs("run", "--emulate", "gfx1100", "--suppress", tmp_path / "missing", "true", status=125)
    babs("run", "--seed", "0", "true", status=2)
