"""The launcher, sudo and the kernel, as they are on people's hosts."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path

from harness import ROOT, write

# Builds an editable wheel with nothing from an index.
BACKEND = """\
    import os, zipfile

    def build_wheel(folder, *others, **options):
        with zipfile.ZipFile(f"{folder}/rocmbuild-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr("rocmbuild.py", "import os; print('ran', os.environ['PIP_USER'])")
            wheel.writestr("rocmbuild-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: rocmbuild\\nVersion: 1\\n")
            wheel.writestr("rocmbuild-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
            wheel.writestr("rocmbuild-1.dist-info/RECORD", "")
        return "rocmbuild-1-py3-none-any.whl"

    build_editable = build_wheel
"""


def test_the_launcher_survives_pips_settings_and_a_python_upgrade(workspace):
    clone, programs = workspace.root, workspace.folder / "python/bin"
    shutil.copy(ROOT / "babs", clone)
    write(clone / "backend.py", BACKEND)
    write(clone / "pyproject.toml", '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n')
    programs.mkdir(parents=True)
    (programs.parent / "lib").symlink_to(Path(sys.base_prefix, "lib"))
    env = workspace.env | {
        "PATH": f"{programs}:/usr/bin:/bin",
        "PIP_USER": "1",
        "PIP_REQUIRE_VIRTUALENV": "1",
        "PIP_NO_INDEX": "1",
    }
    env |= {"PIP_TARGET": str(workspace.folder / "elsewhere")}

    def install_python(name):
        shutil.copy(Path(sys.executable).resolve(), programs / name)
        (programs / "python3").unlink(missing_ok=True)
        (programs / "python3").symlink_to(name)

    def sets_up():
        done = subprocess.run([clone / "babs"], env=env, capture_output=True, text=True, timeout=300)
        assert done.stdout == "ran 1\n", done.stderr
        return "Setting up" in done.stderr

    install_python("old")
    assert sets_up() and not sets_up()
    install_python("new")
    (packages,) = clone.glob(".venv/lib/python3*")
    packages.rename(packages.with_name("python3.0"))  # a new Python looks in a folder of its own
    assert sets_up() and not sets_up()


def test_apt_asks_no_questions_through_sudo(workspace):
    """sudo empties the environment, and takes NAME=VALUE words."""
    write(workspace.folder / "bin/sudo", '#!/bin/sh\nexec env -i "PATH=$PATH" "$@"\n').chmod(0o755)
    write(workspace.folder / "bin/apt-get", '#!/bin/sh\necho "$1 $DEBIAN_FRONTEND"\n').chmod(0o755)
    workspace.script("base", "true", host_packages="zlib")
    command = workspace.json("deps", "base", "--for", "debian")["command"]
    env = {"PATH": f"{workspace.folder}/bin:/usr/bin:/bin"}
    assert "install noninteractive" in subprocess.check_output(["sh", "-c", command], env=env, text=True, timeout=60)


def test_a_build_has_no_network_where_namespaces_are_refused(workspace):
    """The limits are those of the test's own user namespace."""
    forbid = 'echo 0 | tee /proc/sys/user/max_user_namespaces >/proc/sys/user/max_net_namespaces; exec "$@"'
    under = ["unshare", "-Ur", "sh", "-ec", forbid, "sh"]
    if subprocess.run([*under, "true"], timeout=60).returncode:
        under = []  # this host refuses them as it is
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"bash -c ': </dev/tcp/127.0.0.1/{server.getsockname()[1]}'"
        for name, network in (("closed", False), ("open", True)):
            script = f"{connect} 2>{name} || true\ngrep SigIgn /proc/self/status >{name}.signals"
            workspace.script(name, f"{script}\npython3 -c 'import socket; socket.socketpair()'", network=network)
        workspace.build("closed", "open", under=under)
    assert "Network is unreachable" in (workspace.sdk / "closed").read_text()
    assert (workspace.sdk / "open").read_text() == ""
    assert (workspace.sdk / "closed.signals").read_text() == (workspace.sdk / "open.signals").read_text()
