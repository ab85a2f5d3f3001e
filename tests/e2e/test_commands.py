"""list, graph and deps, and what needs a terminal."""

import re

import pexpect
import pytest
import yaml
from harness import BABS, git, write

from rocmbuild.gpu.detect import detected_targets

DOWN = "\x1b[B"


def on_a_terminal(workspace, *arguments, columns=120):
    env = workspace.env | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    return pexpect.spawn(
        BABS[0],
        [*BABS[1:], *arguments],
        cwd=workspace.root,
        env=env,
        dimensions=(50, columns),
        encoding="utf-8",
        timeout=60,
    )


def status_of(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_the_bundled_graph_reaches_deepspeed(workspace):
    recipes = {row["name"]: row for row in workspace.json("list")}
    assert recipes["hipBLASLt"]["evidence_by_origin"].keys() == {"git", "url"}
    assert recipes["rocRAND"]["wanted"] and not recipes["pytorch"]["wanted"]
    assert {"DeepSpeed", "pytorch", "hip", "llvm"} <= workspace.json("graph", "deepspeed").keys()


def test_graph_formats(workspace):
    workspace.diamond()
    assert workspace.run("graph") == "app\n├─ left\n│  └─ base\n└─ right\n   └─ base\n"
    assert '  "app" -> "left";\n' in workspace.run("graph", "--format", "dot")
    assert (
        workspace.run("graph", "left", "--format", "mermaid") == 'graph TD\n  n0["base"]\n  n1["left"]\n  n1 --> n0\n'
    )
    workspace.change("base", depends="right")
    assert "base -> right -> base" in workspace.run("graph", status=2).replace(
        "right -> base -> right", "base -> right -> base"
    )


def test_deps_gives_one_command_for_each_distribution(workspace):
    for distribution, words in {
        "ubuntu": ("apt-get", "libnuma-dev"),
        "fedora": ("dnf", "numactl-devel"),
        "arch": ("pacman", "numactl"),
    }.items():
        (line,) = workspace.run("deps", "--for", distribution).splitlines()
        assert set(words) <= set(line.split())
    workspace.script("x", "true", host_packages=["c++", "no-such-package"])
    assert workspace.json("deps", "x")["missing"] == ["no-such-package"]


def test_building_llvm_is_announced_with_its_cost(workspace):
    output = workspace.run("build", "llvm", "--toolchain", "source", status=1, env={"BABS_ORIGINS": "pypi"})
    assert "will be built from source: about" in output and "ready-made" in output
    assert "will be built from source: about" in workspace.run("build", "llvm", "--toolchain", "source", "--dry-run")
    for command in ("build", "configure"):
        assert "holds no LLVM 22" in workspace.run(command, "--toolchain", "/", status=2)
    assert [row["name"] for row in workspace.json("status", "rocm_core")["recipes"]] == ["rocm_core"]


def test_with_no_terminal_and_no_target_it_takes_the_hosts_gpus_or_says_how_to_name_one(workspace):
    workspace.project("lib", gpu=True)
    if detected := detected_targets():
        assert f"Using the detected GPUs: {', '.join(detected)}" in workspace.run("build", "lib")
    else:
        assert "--gfx" in workspace.run("build", "lib", status=2)


def test_the_menu(workspace):
    workspace.settings(targets=["gfx1100"])
    menu = on_a_terminal(workspace, "configure")
    menu.expect("RDNA 3")
    menu.expect("RX 7900 XTX")
    menu.send(f"{DOWN} \r")
    assert status_of(menu) == 0
    assert yaml.safe_load((workspace.root / "babs.yaml").read_text())["targets"] == ["gfx1100", "gfx1101"]
    menu = on_a_terminal(workspace, "configure")
    menu.expect("RX 7900 XTX")
    menu.sendintr()
    assert status_of(menu) == 130


@pytest.mark.parametrize(
    ("keys", "targets"),
    [
        ("RX 6700 XT\r", ["gfx1031", "gfx1100"]),
        (" 6800m 780M\r", ["gfx1031", "gfx1103"]),
        (f" rdna4{DOWN} \r", ["gfx1201"]),
    ],
)
def test_typing_filters_the_menu(workspace, keys, targets):
    workspace.settings(targets=["gfx1100"])
    menu = on_a_terminal(workspace, "configure")
    menu.expect("RX 7900 XTX")
    menu.send(keys)
    assert status_of(menu) == 0
    assert yaml.safe_load((workspace.root / "babs.yaml").read_text())["targets"] == targets


def test_a_terminal_is_asked_before_a_stand_in(workspace):
    workspace.recipe("demo", source={"git": "https://git.invalid/demo"}, script={}, stand_in={"install": "true"})
    for answer, status in (("n", 1), ("y", 0)):
        build = on_a_terminal(workspace, "build", "demo")
        build.expect("Use stand-ins")
        assert "stand-in" not in build.before.lower()
        build.send(f"{answer}\r")
        assert status_of(build) == status
        assert workspace.sdk.exists() == (answer == "y")


def test_the_live_display_shows_phase_progress_and_time_left(workspace):
    gate = write(workspace.folder / "gate", "")
    workspace.project("slow", then=f"echo '[3/40] compiling'; while [ -e {gate} ]; do sleep 0.05; done")
    workspace.change("slow", cost={"cpu_minutes": 40})
    build = on_a_terminal(workspace, "build", "slow", "--jobs", "1")
    build.expect(r"slow.*build.*3/40")
    build.expect("about 37m00s left")
    gate.unlink()
    build.expect("slow: built")
    assert status_of(build) == 0


def test_the_estimate_grows_with_the_targets_of_a_recipe_that_holds_gpu_code(workspace):
    workspace.project("lib", gpu=True, kernels="lib/libx.so", cost={"cpu_minutes": 10, "disk_mb": 5})
    estimate = ["build", "lib", "--dry-run", "--jobs", "1", "--gfx"]
    assert "about 10m00s" in workspace.run(*estimate, "gfx1030")
    assert "about 30m00s" in workspace.run(*estimate, "gfx1030,gfx1035,gfx1100")
    workspace.project("app", ["lib"])
    assert "never been measured: app." in workspace.run(*estimate, "gfx1030", "app")
    workspace.change("app", cost={"cpu_minutes": 5})
    assert "but not in the disk: app." in workspace.run(*estimate, "gfx1030", "app")


def test_the_estimate_counts_llvm_only_where_it_will_be_compiled(workspace):
    workspace.script("first", "true", depends="llvm", cost={"cpu_minutes": 10, "disk_mb": 500})
    workspace.script("second", "true", depends="first", cost={"cpu_minutes": 10, "disk_mb": 300})
    estimate = ["build", "second", "--dry-run", "--jobs", "1"]
    # The distribution's LLVM serves, whether or not it is installed yet.
    assert "about 20m00s on 1 core, and 800 MB of build folders" in workspace.run(*estimate)
    assert "about 7h20m on 1 core, and 9.8 GB of build folders" in workspace.run(*estimate, "--toolchain", "source")


@pytest.mark.parametrize("command", ["build pytorch --dry-run --gfx gfx1100", "build bitsandbytes", "doctor"])
def test_messages_break_between_words_on_a_terminal_and_nowhere_in_a_pipe(workspace, command):
    piped = workspace.run(*command.split(), status=None)
    lines = on_a_terminal(workspace, *command.split(), columns=80).read().splitlines()
    assert max(map(len, piped.splitlines())) > 80
    assert all(len(line) <= 80 or " " not in line.strip() for line in lines)  # a long path stays whole
    assert " ".join(lines).split() == piped.split()
    assert not [line for line in lines if line.count("`") % 2]


def test_a_terminal_gets_commands_and_json_in_one_piece(workspace):
    workspace.script("one", "touch one")
    prefix = workspace.folder / ("a long name " * 8).strip()
    output = on_a_terminal(workspace, "build", "one", "--prefix", str(prefix), columns=80).read()
    assert f"  source '{prefix}/bin/env_rocm.sh'\r\n" in output
    for command in (["deps", "--for", "debian"], ["env", "--json"]):
        assert (
            on_a_terminal(workspace, *command, columns=80).read().splitlines() == workspace.run(*command).splitlines()
        )


def test_a_plan_shows_the_longest_build_first(workspace):
    for name, minutes in {"long": 90, "medium": 5, "quick": 0.5, "zlongest": 200}.items():
        workspace.script(name, "true", cost={"cpu_minutes": minutes})
    plan = workspace.run("build", "quick", "medium", "long", "zlongest", "--dry-run", "--jobs", "1")
    times = re.findall(r"(?m)^(\w+) +to build +(\w+)$", plan)
    assert times == [("zlongest", "3h20m"), ("long", "1h30m"), ("medium", "5m00s")]
    assert "under a minute each: quick." in plan and "has not been built" not in plan


def test_add_gfx_keeps_the_other_targets(diamond):
    plan = " ".join(diamond.run("build", "--add-gfx", "780M", "--dry-run").split())
    assert "targets changed: gfx1100 -> gfx1100 gfx1103" in plan and "dependency left is due to be built" in plan
    assert diamond.build("--add-gfx", "RX 6700 XT") == ["app", "left"]
    assert (diamond.sdk / ".info/gpu-targets").read_text().split() == ["gfx1031", "gfx1100"]
    diamond.run("configure", "--add-gfx", "gfx906", "--add-gfx", "gfx1100")
    assert "--add-gfx" in diamond.run("build", "--add-gfx", "gfx9999", status=2)
    assert diamond.json("status")["targets"] == ["gfx1031", "gfx1100", "gfx906"]
    assert "no targets to add to" in diamond.run("-C", "elsewhere", "build", "--add-gfx", "gfx906", status=2)
    assert not (diamond.root / "elsewhere").exists()


@pytest.mark.parametrize(
    ("name", "advice"),
    [("transformers", "`babs venv DIR`"), ("ComfyUI", "PyTorch 2.7"), ("rocblsa", "'rocBLAS'?"), ("zz", "`babs list`")],
)
def test_a_name_without_a_recipe_gets_advice_and_no_list(workspace, name, advice):
    output = workspace.run("build", name, status=2)
    assert advice in output and "amdclang" not in output


def test_the_version_names_the_commit_of_a_clone(workspace):
    workspace.as_clone()
    assert "commit" not in workspace.run("--version")
    git(workspace.root, "init", "-q")
    git(workspace.root, "commit", "-q", "--allow-empty", "-m", "first")
    assert f"(commit {git(workspace.root, 'rev-parse', '--short', 'HEAD')})" in workspace.run("--version")
