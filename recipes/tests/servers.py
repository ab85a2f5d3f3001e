"""Starts a server on this host for the length of a test, and talks to it."""

import contextlib
import json
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

_NO_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url, body=None, content_type="application/json", method=None):
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    with _NO_PROXY.open(urllib.request.Request(url, data, {"Content-Type": content_type}, method=method)) as response:
        return response.read()


@contextlib.contextmanager
def serving(command, ready_path, env=None):
    """Gives its URL once `ready_path` answers. `{port}` in the command is a free port; the log is PROGRAM.log."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", Path(f"{command[0]}.log")
    with log.open("w") as output:
        server = subprocess.Popen([word.format(port=port) for word in command], stdout=output, stderr=output, env=env)
    try:
        while not _answers(url + ready_path):
            assert server.poll() is None, f"{command[0]} has stopped"
            time.sleep(0.5)
        yield url
    finally:
        server.kill()
        server.wait()
        print(log.read_text(errors="replace"))


def _answers(url):
    try:
        fetch(url)
    except OSError:
        return False
    return True
