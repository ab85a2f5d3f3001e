"""A shared cache over SSH, HTTP and S3, against servers on loopback."""

import base64
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlsplit

import pytest
from harness import files_in, write
from keys import new_key
from sshd import ssh_server

from rocmbuild.cache import remote
from rocmbuild.cache.backends import Unreachable
from rocmbuild.host import http

AWS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "tester", "AWS_EC2_METADATA_DISABLED": "true"}


class Files(BaseHTTPRequestHandler):
    """Keeps what is put. It answers for any host, so it also serves as a proxy and as an S3 endpoint."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Authorization"]))
        content = server.files.get(urlsplit(self.path).path)
        if content is None or server.refusal:
            status, code = server.refusal or server.missing
            self.answer(status, f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode())
        else:
            self.answer(200, content)

    do_HEAD = do_GET

    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.is_writable:
            self.server.files[urlsplit(self.path).path] = content
        self.answer(200 if self.server.is_writable else 403, b"")

    def answer(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command != "HEAD":
            self.server.send(self.wfile, content)

    def log_message(self, *words):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.files, server.requests, server.is_writable = {}, [], True
        server.missing, server.refusal = (404, "NoSuchKey"), None
        server.send = lambda stream, content: stream.write(content)
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def team(workspace):
    for name in ("one", "two"):
        workspace.project(name)
    workspace.settings(build=["one", "two"], trust_unsigned=True)
    return workspace


def test_ssh_follows_openssh_settings_and_checks_the_host_key(team):
    shared = team.folder / 'new/a "b" [c]* #d'
    with ssh_server(home := team.folder / "ssh") as (port, env):
        team.settings(cache=f"ssh://server:{port}{quote(str(shared))}")
        assert team.build("--push", env=env) == ["one", "two"]
        pushed = {path: path.stat().st_ino for path in shared.glob("*/*")}
        team.build("--push", env=env)
        assert pushed == {path: path.stat().st_ino for path in shared.glob("*/*")} != {}
        (home / "shared").symlink_to(shared)
        team.settings(cache=f"ssh://server:{port}/~/shared")
        other = team.second_workspace()
        assert other.build(env=env) == [] and files_in(other.sdk) == files_in(team.sdk)

        write(home / "known_hosts", f"server {new_key(home / 'another')}\n")
        other = team.second_workspace()
        assert other.build(env=env) == ["one", "two"]
        assert other.output.count("Host key verification failed") == 1


def test_http_pushes_and_pulls_through_the_proxy_with_the_urls_credentials(team, server):
    """Nothing listens on the port that the URL names."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as closed:
        host = f"127.0.0.1:{closed.server_port}"
    url, env = f"http://me:hunter2%2F@{host}/team?token=sesame", {"HTTP_PROXY": f"http://{server.address}"}
    team.change("one", prepare=f"cp {team.root}/.babs/*.holder {team.folder}/home-holder")
    team.build("--push", "--cache", url, env=env)
    other = team.second_workspace()
    assert other.build("--cache", url, env=env) == []
    for path, login in server.requests:
        assert path.startswith(f"http://{host}/team/") and path.endswith("?token=sesame")
        assert base64.b64decode(login.split()[1]) == b"me:hunter2/"
    shown = team.output + other.output + team.run("report", env={"BABS_CACHE": url})
    stored = repr([files_in(team.folder), server.files])
    assert not [secret for secret in ("hunter2", "sesame") if secret in shown + stored]


@pytest.mark.parametrize(
    "url", ["s3://key:hunter2@team/babs", "https://me:hunter2/x@127.0.0.1", "ssh://me:hunter2@::1"]
)
def test_a_wrong_url_does_not_show_its_password(team, server, url):
    env = AWS | {"AWS_ENDPOINT_URL": f"http://{server.address}"}
    output = team.run("build", "--cache", url, env=env, status=2)
    assert "://***@" in output and "hunter2" not in output


def test_a_message_does_not_show_a_token_in_the_urls_path(team, server):
    server.refusal = (500, "InternalError")
    output = team.run("build", "one", "--push", "--cache", f"http://{server.address}/sesame/team", status=1)
    assert f"http://{server.address}/*** cannot be reached" in output and "sesame" not in output


def test_an_http_transfer_ends_only_when_nothing_moves(server, tmp_path, monkeypatch):
    """A slow machine only makes the transfer longer; each pause has twenty times its length to spare."""

    def trickle(stream, content):
        for byte in content:
            stream.write(bytes([byte]))
            time.sleep(0.1)

    monkeypatch.setattr(http, "IDLE_SECONDS", 2)
    monkeypatch.setenv("no_proxy", "*")
    backend, server.files["/file"], server.send = remote.Http(f"http://{server.address}"), b"x" * 25, trickle
    backend.get("file", tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == b"x" * 25
    over = threading.Event()
    for server.send, complaint in ((lambda *_: None, "cut short"), (lambda *_: over.wait(60), "timed out")):
        with pytest.raises(Unreachable, match=complaint):
            backend.get("file", tmp_path / "file")
    over.set()


@pytest.mark.parametrize("scheme", ["s3", "http"])
def test_a_403_for_a_missing_key_is_only_a_miss(team, server, scheme):
    server.missing = (403, "AccessDenied")
    env = AWS | {"AWS_ENDPOINT_URL": f"http://{server.address}", "AWS_REQUEST_CHECKSUM_CALCULATION": "when_required"}
    team.change("two", depends="one")
    team.settings(cache="s3://team" if scheme == "s3" else f"http://{server.address}/team")
    team.build("--push", env=env)
    (first,) = (path for path, content in server.files.items() if "/keys/" in path and b'"one"' in content)
    del server.files[first]
    other = team.second_workspace()
    assert other.build(env=env) == ["one"] and "cannot be reached" not in other.output

    server.is_writable = False
    assert "--push failed for one" in other.run("build", "--push", env=env, status=1)

    server.refusal = (403, "InvalidAccessKeyId") if scheme == "s3" else (401, "")
    other = team.second_workspace()
    assert other.build(env=env) == ["one", "two"] and other.output.count("cannot be reached") == 1
