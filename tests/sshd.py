import contextlib
import getpass
import os
import shutil
import socketserver
import subprocess
import threading
from pathlib import Path

from harness import write
from keys import new_key


@contextlib.contextmanager
def ssh_server(folder):
    """OpenSSH's sshd on loopback, for SFTP only. Yields the port, and an environment that knows it as `server`."""
    folder.mkdir()
    host_key, user_key = new_key(folder / "host"), new_key(folder / "user")
    for key in ("host", "user"):
        (folder / key).chmod(0o600)
    write(folder / "authorized", f"{user_key}\n")
    write(folder / "known_hosts", f"server {host_key}\n")
    settings = f"""\
        HostKey {folder}/host
        AuthorizedKeysFile {folder}/authorized
        StrictModes no
        PasswordAuthentication no
        Subsystem sftp internal-sftp
        ForceCommand internal-sftp -d {folder}
    """
    sshd = [shutil.which("sshd", path="/usr/sbin:/usr/bin"), "-ief", write(folder / "sshd_config", settings)]
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # its service would make this

    class Login(socketserver.BaseRequestHandler):
        def handle(self):
            subprocess.run(sshd, stdin=self.request, stdout=self.request, stderr=subprocess.DEVNULL, timeout=120)

    config = f"""\
        HostName 127.0.0.1
        HostKeyAlias server
        User {getpass.getuser()}
        IdentityFile {folder}/user
        UserKnownHostsFile {folder}/known_hosts
        KexAlgorithms curve25519-sha256
    """
    # OpenSSH finds ~/.ssh/config through the password file, and ignores $HOME.
    wrapper = f'#!/bin/sh\nexec {shutil.which("sftp")} -F {write(folder / "config", config)} "$@"\n'
    write(folder / "bin/sftp", wrapper).chmod(0o755)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Login) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1], {"PATH": f"{folder}/bin:/usr/bin:/bin"}
        finally:
            server.shutdown()
