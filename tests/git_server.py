import contextlib
import socketserver
import subprocess
import threading


@contextlib.contextmanager
def git_server(folder):
    """Serves the repositories in `folder` on loopback, so that babs takes them for a remote host's. Yields the URL."""

    class Daemon(socketserver.BaseRequestHandler):
        def handle(self):
            command = ["git", "daemon", "--inetd", "--export-all", f"--base-path={folder}"]
            subprocess.run(command, stdin=self.request, stdout=self.request, timeout=60)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Daemon) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"git://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
