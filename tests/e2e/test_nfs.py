"""On NFS, Linux turns `flock` into a lock on a range of bytes. A preloaded library does the same here."""

import subprocess

from harness import write

FLOCK_AS_ON_NFS = """
    #define _GNU_SOURCE
    #include <fcntl.h>
    #include <sys/file.h>
    int flock(int file, int operation) {
      struct flock whole = {.l_type = operation & LOCK_SH ? F_RDLCK : operation & LOCK_EX ? F_WRLCK : F_UNLCK};
      return fcntl(file, operation & LOCK_NB ? F_OFD_SETLK : F_OFD_SETLKW, &whole);
    }
"""


def test_every_lock_can_be_taken_on_nfs(workspace):
    source, library = write(workspace.folder / "nfs.c", FLOCK_AS_ON_NFS), workspace.folder / "nfs.so"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True, timeout=60)
    workspace.env["LD_PRELOAD"] = str(library)
    workspace.project("base")
    assert workspace.build("base") == ["base"]
    workspace.run("gc")
