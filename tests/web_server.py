"""A web server on loopback that serves files and git repositories, and can refuse as GitHub does."""

import base64
import contextlib
import os
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_TEXT = ["Content-Type: text/plain"]
# The answers are made up from public reports. Each has the words by which babs must name its cause.
REFUSALS = {
    "throttle": (
        (403, b"GitHub is temporarily limiting some unauthenticated downloads.\n", _TEXT),
        "is limiting downloads",
    ),
    "login": ((401, b"", ['WWW-Authenticate: Basic realm="GitHub"']), "asks for a login"),
    "429": ((429, b"", ["Retry-After: 3600"]), "is limiting downloads"),
    "404": ((404, b"Not Found\n", _TEXT), "not found"),
}


class Handler(BaseHTTPRequestHandler):
    """Serves the upstream folder: files as they are, and repositories through git's own CGI program."""

    def do_GET(self):
        server, (path, _, query) = self.server, self.path.partition("?")
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if server.login and self.headers["Authorization"] != f"Basic {base64.b64encode(server.login).decode()}":
            return self.answer(401, b"", ['WWW-Authenticate: Basic realm="test"'])
        server.requests.append((path, request, time.time()))
        if server.refusal:
            return self.answer(*server.refusal)
        if server.failures.get(path):
            return self.answer(*server.failures[path].pop())
        if (file := server.root / path[1:]).is_file():
            return self.answer(200, file.read_bytes())
        env = {"GIT_PROJECT_ROOT": server.root, "GIT_HTTP_EXPORT_ALL": "1", "PATH": os.environ["PATH"]}
        env |= {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command}
        env |= {"CONTENT_TYPE": self.headers["Content-Type"] or "", "GIT_PROTOCOL": self.headers["Git-Protocol"] or ""}
        output = subprocess.run(["git", "http-backend"], env=env, input=request, capture_output=True, timeout=60).stdout
        headers, _, body = output.partition(b"\r\n\r\n")
        self.answer(404 if b"Status: 404" in headers else 200, body, headers.decode().split("\r\n"))

    do_POST = do_GET

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for header in (*headers, f"Content-Length: {len(body)}"):
            self.send_header(*header.split(": ", 1))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def web_server(folder):
    """`refusal` answers every request, and `failures` lists answers for the next requests of a path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.root, server.login, server.requests, server.failures, server.refusal = folder, b"", [], {}, None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
