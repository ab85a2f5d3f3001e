"""On NFS, Linux turns `flock` into a lock on a range of bytes. A preloaded library does the same here."""

import shutil
import subprocess

import pytest
from harness import ROOT, write

FLOCK_AS_ON_NFS = """
    #define _GNU_SOURCE
    #include <fcntl.h>
    #include <sys/file.h>
    int flock(int file, int operation) {
      struct flock whole = {.l_type = operation & LOCK_SH ? F_RDLCK : operation & LOCK_EX ? F_WRLCK : F_UNLCK};
      return fcntl(file, operation & LOCK_NB ? F_OFD_SETLK : F_OFD_SETLKW, &whole);
    }
"""


@pytest.fixture
def workspace(workspace):
    source, library = write(workspace.folder / "nfs.c", FLOCK_AS_ON_NFS), workspace.folder / "nfs.so"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True, timeout=60)
    workspace.env["LD_PRELOAD"] = str(library)
    return workspace


def test_every_lock_can_be_taken_on_nfs(workspace):
    workspace.project("base")
    assert workspace.build("base") == ["base"]
    workspace.run("gc")


def test_the_launcher_gets_past_its_lock_on_nfs(workspace):
    """It then stops at a Python that does not work, so that nothing is installed."""
    shutil.copy(ROOT / "pyproject.toml", workspace.root)
    workspace.command = [shutil.copy(ROOT / "babs", workspace.root)]
    (workspace.root / "python3").symlink_to("/bin/false")
    assert "babs needs Python" in workspace.run(status=1, env={"PATH": f"{workspace.root}:/usr/bin:/bin"})
