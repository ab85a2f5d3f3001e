"""Help, completion, global options, closed streams, `env`, `list` and `uninstall --all`."""

import re
import shlex
import shutil
import subprocess

import pytest
from harness import BABS, Workspace, files_in, write


def in_shell(workspace, shell, script):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    write(workspace.folder / "bin/babs", f'#!/bin/sh\nexec {shlex.join(BABS)} "$@"\n').chmod(0o755)
    env = workspace.env | {"PATH": f"{workspace.folder}/bin:{workspace.env['PATH']}"}
    return subprocess.run(
        [program, "-c", script], cwd=workspace.root, env=env, capture_output=True, text=True, timeout=120
    )


def test_with_no_arguments_the_first_steps_fit_one_screen(workspace):
    lines = workspace.run().splitlines()
    assert len(lines) < 24 and max(map(len, lines)) < 80 and any("babs build" in line for line in lines)


def test_help_names_no_python_type_and_fits_80_columns(workspace):
    overview = workspace.run("help")
    assert overview == workspace.run("--help") and "apply-patches" in overview
    pages = [overview, workspace.run("help", "build"), workspace.run("bench", "-h"), workspace.run("explain", "-h")]
    assert workspace.run("-b", "--help") == pages[1]
    assert "--jobs N" in pages[1] and "compare" in pages[2]
    for page in pages:
        assert not re.search(r"<[a-z]|[{}]", page) and max(map(len, page.splitlines())) <= 80


def test_an_unknown_command_gets_a_near_one_or_none(workspace):
    assert "Did you mean 'status'?" in workspace.run("stauts", status=2)
    assert "`babs uninstall`" in workspace.run("remove", status=2)
    assert "Did you mean" not in workspace.run("frobnicate", status=2)


def test_the_workspace_may_be_named_anywhere_but_after_the_program_of_run(workspace):
    workspace.script("one", "touch one")
    elsewhere = Workspace(workspace.folder, "elsewhere")
    here = ["-C", workspace.root]
    elsewhere.run("-b", "one", *here, "--debug")
    assert (workspace.sdk / "one").exists()
    assert elsewhere.run(*here, "graph", "one") == elsewhere.run("graph", f"-C{workspace.root}", "one") == "one\n"
    assert elsewhere.run("run", *here, "echo", "-C", "x", "--debug") == "-C x --debug\n"


@pytest.mark.parametrize("redirection", ["2>&1 | true", ">&- 2>&- <&-"])
def test_a_build_goes_on_without_a_reader_and_gives_its_true_status(workspace, redirection):
    workspace.script("good", "touch good")
    workspace.script("bad", "false")
    script = "".join(f"babs {words} {redirection}; echo ${{PIPESTATUS[0]}}\n" for words in ("build good", "build bad"))
    done = in_shell(workspace, "bash", f"{script}babs list {redirection.replace('2>&1', '')}")
    assert (done.stdout, done.stderr, done.returncode) == ("0\n1\n", "", 0)
    assert (workspace.sdk / "good").exists()


def test_bash_completes_commands_recipes_and_targets(workspace):
    workspace.script("rocMine", "true")
    script = """source <(babs completion bash)
        try() { COMP_WORDS=(babs "$@"); COMP_CWORD=$#; _babs_completion babs; echo "${COMPREPLY[*]}"; }
        try stat; try build rocM; try build --gfx gfx120; try build --keep"""
    assert in_shell(workspace, "bash", script).stdout == "status\nrocMine\ngfx1200 gfx1201\n--keep-going\n"


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_installing_completion_only_appends_to_the_start_up_file(workspace, shell):
    workspace.env["HOME"] = str(home := workspace.folder / "it's home")
    start_up = write(home / f".{shell}rc", before := b"\n# caf\xe9\r\n# no newline")
    done = in_shell(workspace, shell, "babs --install-completion; babs --install-completion; exit $?")
    assert done.returncode == 0 and done.stdout.count(f"{shell} completion installed") == 2, done.stderr
    assert start_up.read_bytes().startswith(before + b"\n") and start_up.read_bytes().count(b"\n") == 4
    loaded = {"bash": "complete -p babs", "zsh": "echo $_comps[babs]"}[shell]
    assert "_babs" in in_shell(workspace, shell, f"source ~/.{shell}rc; {loaded}").stdout


def test_variables_that_are_not_utf8_keep_their_bytes(workspace):
    workspace.script("one", "touch one")
    workspace.build("one")
    workspace.env |= {"MINE": "caf\udce9\r\n", "PATH": workspace.env["PATH"] + ":/caf\udce9"}
    script = 'babs run -- printenv MINE >mine; eval "$(babs env)"; printenv PATH >path'
    assert in_shell(workspace, "bash", script).returncode == 0
    assert (workspace.root / "mine").read_bytes() == b"caf\xe9\r\n\n"
    assert (workspace.root / "path").read_bytes().endswith(b":/caf\xe9\n")


def test_fish_and_zsh_complete(workspace):
    script = 'compdef() { :; }; _arguments() { echo "$@"; }; source <(babs completion zsh)\n'
    assert "rocBLAS" in in_shell(workspace, "zsh", f"{script}words=(babs why rocB); CURRENT=3; _babs_completion").stdout
    script = 'babs completion fish | source; complete -C "babs build --gfx gfx1031"'
    assert in_shell(workspace, "fish", script).stdout.startswith("gfx1031\tRX 6700 XT")


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        ("fish", "babs env --shell fish | source; mine"),
        ("bash", 'eval "$(babs env)"; mine'),
    ],
)
def test_the_environment_for_a_shell(tmp_path, shell, script):
    workspace = Workspace(tmp_path, "it's [my] $work")
    workspace.script("mine", "mkdir bin; printf '#!/bin/sh\\nprintenv ROCM_PATH' >bin/mine; chmod +x bin/mine")
    workspace.build("mine")
    assert in_shell(workspace, shell, script).stdout == f"{workspace.sdk}\n"


def test_a_modulefile_adds_only_the_sdks_folders(tmp_path):
    workspace = Workspace(tmp_path, "[my] $work")
    workspace.script("one", "touch one")
    workspace.build("one")
    lines = workspace.run("env", "--shell", "modulefile").splitlines()
    sdk = f"{tmp_path}/\\[my\\] \\$work/sdk"
    assert lines[0] == "#%Module1.0" and f'setenv ROCM_PATH "{sdk}"' in lines
    assert [line for line in lines if " PATH " in line] == [f'prepend-path PATH "{sdk}/bin"']


def test_list_fits_80_columns(workspace):
    lines = workspace.run("list").splitlines()
    assert max(map(len, lines)) <= 80 and any(line.startswith("rocBLAS ") for line in lines)


def test_uninstall_all_leaves_only_what_is_not_babss(diamond):
    write(diamond.sdk / "share/mine", "mine")
    diamond.run("uninstall", status=2)
    diamond.run("uninstall", "--all")
    assert [path for path in files_in(diamond.sdk) if not path.startswith(".babs")] == ["share/mine"]
    assert diamond.build() == [] and diamond.installed("base") == "base 1\n"
