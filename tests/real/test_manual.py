"""Follows the README and the guides, as a new user would. tests/manual.py says how their blocks are marked."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import platformdirs
import pytest
import skips
from emulation import built_target
from harness import ROOT, git, write
from machine import needs_root
from manual import GUIDES, README, blocks_of, lines_missing

PLACEHOLDER = "https://example.org/babs.git"
AFTER_THE_README = 'cd ~/babs; source sdk/bin/env_rocm.sh; export PATH="$PWD:$PATH"'
# What `sudo` changes goes into these layers, and ends with the page's mount namespace.
PRIVATE_SYSTEM = """
    mkdir -p ~/layers
    mount -t tmpfs none ~/layers
    mkdir ~/layers/etc
    cp /etc/hosts /etc/resolv.conf ~/layers/etc
    for top in /etc /opt /srv /usr /var/cache /var/lib /var/log; do
      mkdir -p ~/layers{,/work}$top
      mount -t overlay none -o "lowerdir=$top,upperdir=$HOME/layers$top,workdir=$HOME/layers/work$top" $top
    done
    sudo() { "$@"; }
    systemctl() {  # a container has no running systemd
      unit=/etc/systemd/system/$3.service
      setting() { sed -n "s/^$1=//p" "$unit"; }
      test "$1 $2" = "enable --now"
      systemd-analyze verify "$unit"
      install -d -o nobody "/var/cache/$(setting CacheDirectory)"
      env -i -C / $(setting Environment) setpriv --reuid=nobody --regid=nogroup --clear-groups $(setting ExecStart) &
    }
"""


class Reader:
    """Someone with a new home folder. Their store is the real one, so that the SDK need not be compiled again."""

    def __init__(self, home, repository, target):
        self.home, self.target = home, target
        self.env = os.environ | {
            "HOME": str(home),
            "XDG_CACHE_HOME": str(platformdirs.user_cache_path()),
            "XDG_CONFIG_HOME": str(platformdirs.user_config_path()),
            "BABS_ORIGINS": "debian,pypi,stand-in",
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.{repository}.insteadOf",
            "GIT_CONFIG_VALUE_0": PLACEHOLDER,
            "PIP_COMPILE": "0",
        }
        self.follow(steps_of(README, ""), start="cd ~")

    def follow(self, blocks, start=AFTER_THE_README):
        """Runs the blocks in one shell, compares what they print with the page, and returns it."""
        logs = Path(tempfile.mkdtemp(dir=self.home))
        script = [start, *(f"exec >{logs}/{at} 2>&1\n{self.script_of(block)}" for at, block in enumerate(blocks))]
        command = ["bash", "-ec", "\n".join(script)]
        if uses_sudo(blocks):
            command = ["unshare", "--mount", "bash", "-ec", "\n".join([PRIVATE_SYSTEM, *script])]
        shell = subprocess.Popen(command, env=self.env, stdin=subprocess.DEVNULL, start_new_session=True)
        try:
            status = shell.wait()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)  # any server that the page has started
        outputs = [log.read_text() for at in range(len(blocks)) if (log := logs / str(at)).exists()]
        assert status == 0, outputs and f"{blocks[len(outputs) - 1].text}\n{outputs[-1]}"
        for block, output in zip(blocks, outputs, strict=True):
            shown = block.shown.replace("gfx1100", self.target).replace("/home/you", str(self.home))
            assert lines_missing(shown, output) == [], f"{block.text}\n{output}"
        return "".join(outputs)

    def script_of(self, block):
        text = block.text.replace("gfx1100", self.target)
        if path := block.marks.get("file"):
            return f"printf %s {shlex.quote(text)} | install -D -m 644 /dev/stdin {shlex.quote(path)}"
        if "gpu" in block.marks:
            text = f"gpu-emulator {self.target} -- bash -ec {shlex.quote(text)}"
        if status := block.marks.get("status"):
            text = f"status=0; bash -ec {shlex.quote(text)} || status=$?; test $status = {status}"
        return text


def steps_of(page, group):
    return [block for block in blocks_of(page) if "file" in block.marks or (block.is_run and block.group == group)]


def uses_sudo(blocks):
    return any(re.search(r"(?m)^sudo ", block.text) for block in blocks)


def case(page, group):
    marks = [needs_root] if uses_sudo(steps_of(page, group)) else []
    return pytest.param(page, group, id=f"{page.stem}-{group or 'hip'}", marks=marks)


CASES = sorted({(page, block.group) for page in [README, *GUIDES] for block in blocks_of(page) if block.is_run})


@pytest.fixture(scope="module")
def new_reader(built, tmp_path_factory):
    """They clone the working tree as it is now, committed or not."""
    repository = tmp_path_factory.mktemp("babs")
    for name in git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            shutil.copymode(ROOT / name, write(repository / name, (ROOT / name).read_bytes()))
    for arguments in (["init"], ["add", "--all", "--force"], ["commit", "-m", "babs"]):
        git(repository, *arguments)
    return lambda: Reader(tmp_path_factory.mktemp("home"), repository, built_target(built / "sdk"))


@pytest.fixture(scope="module")
def reader(new_reader):
    return new_reader()


@pytest.mark.parametrize(("page", "group"), [case(page, "") for page, group in CASES if not group and page != README])
def test_a_guide_works_after_the_readme_and_compiles_no_library(reader, page, group):
    output = reader.follow(steps_of(page, group))
    assert set(re.findall(r"(?m)^(\S+): built", output)) <= {"rocPRIM"}  # which has only headers


@pytest.mark.timeout(12 * 3600)
@pytest.mark.parametrize(("page", "group"), [case(page, group) for page, group in CASES if group])
def test_the_steps_that_build_more(request, require, new_reader, page, group):
    if group != "slow":
        require(*group.split(","))
    elif request.config.getoption("--profile"):
        skips.deselect("it compiles a real recipe")
    new_reader().follow(steps_of(page, group))
