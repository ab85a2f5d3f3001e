"""Gives a test a network of its own with two hosts, which are network namespaces at the ends of a virtual cable."""

import contextlib
import ipaddress
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

SKIPPED = 77
INTERFACE, FIRST, SECOND = "cable", "192.0.2.1", "192.0.2.2"
_IP = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
_UNSHARE = ["unshare", "--map-root-user", "--net", "--uts"]
_LISTEN = "0A"


@contextlib.contextmanager
def two_hosts():
    """Starts the script again on the first host. Gives the words that run a command on the second."""
    if socket.gethostname() != FIRST:
        _move_to_first_host()
    # `cat` keeps the second host alive until its input closes.
    holding = ["unshare", "--net", "--uts", "sh", "-c", "echo && exec cat"]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        on_second = ["nsenter", f"--target={holder.pid}", "--net", "--uts"]
        peer = ["peer", "name", INTERFACE, "netns", str(holder.pid)]
        subprocess.run([_IP, "link", "add", INTERFACE, "type", "veth", *peer], check=True)
        for on_host, address in (([], FIRST), (on_second, SECOND)):
            setup = f"link set lo up\naddress add {address}/24 dev {INTERFACE}\nlink set {INTERFACE} up\n"
            subprocess.run([*on_host, _IP, "-batch", "-"], input=setup, text=True, check=True)
        subprocess.run([*on_second, *_named(SECOND), "true"], check=True)
        yield on_second


def listening():
    """The addresses on which any process of this host listens for TCP."""
    found = set()
    for table in Path("/proc/net").glob("tcp*"):
        for _, local, _, state, *_ in map(str.split, table.read_text().splitlines()[1:]):
            if state == _LISTEN:
                words = bytes.fromhex(local.partition(":")[0])
                packed = b"".join(words[i : i + 4][::-1] for i in range(0, len(words), 4))
                found.add(str(ipaddress.ip_address(packed)))
    return found


def _named(address):
    """A host's name is its address, so that the name resolves to the cable without a name server."""
    rename = "import os, socket, sys; socket.sethostname(sys.argv[1]); os.execvp(sys.argv[2], sys.argv[2:])"
    return [sys.executable, "-c", rename, address]


def _move_to_first_host():
    if not _IP or subprocess.run([*_UNSHARE, _IP, "link", "add", "type", "veth"]).returncode:
        print("it needs `ip`, and the right to make network namespaces")
        sys.exit(SKIPPED)
    os.execvp("unshare", [*_UNSHARE, *_named(FIRST), sys.executable, *sys.argv])
