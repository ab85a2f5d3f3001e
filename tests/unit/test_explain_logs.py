"""The error that ended a run, and its cause. The logs are made up and model-labelled."""

import io
import random
from pathlib import Path

import pytest
import yaml
from harness import ROOT

from rocmbuild.diagnose import explain as explaining
from rocmbuild.diagnose.signatures import providers

LOGS = Path(__file__).parent.with_name("logs")
EXPECTED = yaml.safe_load((LOGS / "expected.yaml").read_text())
HEALTHY = yaml.safe_load((LOGS / "healthy.yaml").read_text())
WORDINGS = [
    (cause, log) for cause, logs in yaml.safe_load((LOGS / "wordings.yaml").read_text()).items() for log in logs
]
NAMES = sorted(path.name for path in LOGS.glob("*.log"))


def explain(log):
    return explaining.explain(io.BytesIO(log.encode() if isinstance(log, str) else log))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "prefix", ["", "#7 12.5 ", "2025-01-01T10:00:00.1Z ", "Jan 02 10:00:01 box app[7]: ", "web-1  | ", "demo> "]
)
def test_the_labelled_logs_alone_and_behind_a_wrapper(name, prefix):
    found = explain("".join(prefix + line for line in (LOGS / name).read_text().splitlines(keepends=True)))
    assert EXPECTED[name]["first_error"] in found.first_error
    assert found.cause == EXPECTED[name]["cause"]
    assert any(word in found.advice.lower() for word in EXPECTED[name]["advice_mentions"])


@pytest.mark.parametrize("name", NAMES)
def test_the_healthy_twin_of_each_log_has_no_error(name):
    found = explain(HEALTHY[name])
    assert (found.first_error, found.cause) == (None, None)


@pytest.mark.parametrize(("cause", "log"), WORDINGS)
def test_other_wordings(cause, log):
    found = explain(log.replace(">>", "", 1))
    assert found.first_error.startswith(log.partition(">>")[2].splitlines()[0].strip())
    assert (found.cause or "unknown") == cause


@pytest.mark.parametrize("name", NAMES)
def test_colours_crlf_stray_bytes_and_position_change_nothing(name):
    clean = (LOGS / name).read_bytes()
    dirty = clean.replace(b"error", b"\x1b[01;31m\x1b[Kerror\x1b[m\x1b[K").replace(b"\n", b"\r\n\xff\x00")
    # The log then straddles the end of the reader's first chunk.
    padding = b"[1/2] Building x.o\n" * (((1 << 16) - random.Random(name).randrange(len(clean))) // 19)
    first, second = explain(clean), explain(padding + dirty)
    assert (first.first_error, first.cause) == (second.first_error, second.cause)


@pytest.mark.parametrize(
    "error",
    [
        "k.hip:3:1: error: ignoring return value of type 'hipError_t' declared with 'nodiscard' attribute",
        "class.cpp:3:1: error: non-fatal is no type",
        "error: Illegal instruction detected: Invalid dpp_ctrl value",
        "clang-offload-bundler: error: 'k.o': No such file or directory",
    ],
)
@pytest.mark.parametrize(
    "wrapper",
    [
        "Failed command: hipcc -c k.hip",
        "ERROR: Failed command: hipcc -c k.hip",
        "failed to execute:/sdk/llvm/bin/clang++ -c k.hip",
        "Traceback (most recent call last):\nRuntimeError: Command 'hipcc -c k.hip' failed with exit code 1",
        "CMake Error at k_generated_k.hip.o.cmake:174 (message):\n  Error generating file k.o",
    ],
)
def test_the_compilers_error_beats_a_wrappers_last_line(error, wrapper):
    assert explain(f"{error}\none\ntwo\nthree\n{wrapper}\n").first_error == error
    assert explain(wrapper).first_error in wrapper


@pytest.mark.parametrize(
    ("gpu", "error", "cure"),
    [
        ("gfx1151", "Memory access fault by GPU node-1", "6.18.4"),
        ("Radeon 8060S", "HW Exception by GPU node-1 reason :GPU Hang", "0x83"),
        ("Radeon 780M", "HW Exception by GPU node-1 reason :GPU Hang", "cwsr_enable=0"),
    ],
)
def test_a_crash_on_a_gpu_with_a_known_fault_gets_that_cure(gpu, error, cure):
    assert cure in explain(f"Device 0: {gpu}\n{error}").advice
    assert cure not in explain(f"Device 0: gfx1100\n{error}").advice


def test_an_error_that_was_survived_is_mentioned():
    assert "went on after this one: ModuleNotFoundError" in explain(HEALTHY["comfy-harmless-first.log"]).advice


def test_of_a_very_long_line_the_error_is_shown():
    found = explain("=" * 300_000 + " RuntimeError: HIP error: invalid device function " + "=" * 9000)
    assert "invalid device function" in found.first_error and len(found.first_error) < 1100


@pytest.mark.parametrize("log", ["", "\n", "\0"])
def test_an_empty_log(log):
    assert explain(log).first_error is None


def test_a_missing_part_of_rocm_leads_to_a_recipe_that_exists():
    recipes = {path.stem.lower() for path in (ROOT / "recipes").rglob("*.yaml")}
    assert {name.lower() for name in providers("recipes").values()} <= recipes
    assert not {name.lower() for name in providers("lacking").values()} & recipes
