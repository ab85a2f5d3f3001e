"""Which web pages a server serves. The requests are those that a browser would send."""

import contextlib
import http.client
import select
import socket
import subprocess
from urllib.parse import urlsplit

from servers import serving

OTHER = "https://other.example"
LINK = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}
FRAME = LINK | {"Sec-Fetch-Dest": "iframe"}
IMAGE = LINK | {"Sec-Fetch-Mode": "no-cors", "Sec-Fetch-Dest": "image"}
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}
PREFLIGHT = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}

# For each value of --cors-origins: whether the request is served, its method and its headers.
CASES = {
    "": [
        (True, "GET", {}),
        (True, "POST", {}),
        (True, "POST", {"Host": "gpu.example"}),
        (True, "GET", {"Host": "localhost:1", "Sec-Fetch-Site": "same-origin"}),
        (True, "GET", {"Host": "0.0.0.0:1"}),
        (True, "GET", {"Host": socket.gethostname()}),
        (True, "GET", LINK),
        (True, "GET", FRAME | {"Referer": "http://localhost:3000/"}),
        (True, "POST", {"Host": "192.0.2.1:1", "Origin": "http://192.0.2.1:1"}),
        (True, "POST", {"Host": "[2001:db8::1]:1", "Origin": "http://[2001:db8::1]:1"}),
        (True, "POST", {"Origin": "http://localhost:3000"}),
        (True, "POST", {"Origin": "https://app.localhost"}),
        (True, "POST", {"Origin": "http://127.0.0.1:3000"}),
        (True, "POST", {"Origin": "http://[::1]:3000"}),
        (True, "OPTIONS", PREFLIGHT | {"Origin": "http://localhost:3000"}),
        (False, "OPTIONS", PREFLIGHT | {"Origin": OTHER}),
        (False, "GET", {"Origin": OTHER}),
        (False, "POST", {"Origin": OTHER}),
        (False, "POST", {"Origin": "null"}),
        (False, "POST", {"Origin": "http://localhost.other.example"}),
        (False, "POST", {"Origin": "http://127.0.0.1.other.example"}),
        (False, "POST", {"Origin": "http://notlocalhost"}),
        (False, "POST", {"Host": "192.0.2.1:1", "Origin": "http://192.0.2.2:1"}),
        (False, "POST", {"Host": "192.0.2.1:1", "Origin": "http://192.0.2.1:2"}),
        (False, "GET", WEBSOCKET | {"Origin": OTHER}),
        (False, "GET", IMAGE),
        (False, "GET", FRAME | {"Referer": f"{OTHER}/http://localhost"}),
        # DNS rebinding
        (False, "GET", {"Host": "other.example:1"}),
        (False, "GET", {"Host": "other.local:1"}),
        (False, "POST", {"Host": "other.example:1", "Origin": "http://other.example:1"}),
    ],
    "https://Chat.example:443/, http://192.0.2.2:3000": [
        (True, "POST", {"Origin": "https://chat.example"}),
        (True, "POST", {"Origin": "https://chat.example", "Host": "chat.example"}),
        (True, "GET", {"Host": "chat.example"}),
        (True, "POST", {"Origin": "http://192.0.2.2:3000"}),
        (True, "POST", {"Origin": "http://localhost:3000"}),
        (False, "POST", {"Origin": "http://chat.example"}),
        (False, "POST", {"Origin": "https://chat.example.other.example"}),
        (False, "POST", {"Origin": OTHER}),
    ],
    "localhost": [
        (True, "POST", {"Host": "localhost:1", "Origin": "http://localhost:1"}),
        (False, "POST", {"Host": "localhost:1", "Origin": "http://localhost:3000"}),
    ],
    "*": [
        (True, "POST", {"Origin": OTHER}),
        (True, "POST", {"Origin": "null"}),
        (True, "GET", {"Host": "other.example"}),
    ],
}


def ask(url, method, path, headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request(method, path, "{}" if method == "POST" else None, {"Content-Type": "text/plain"} | headers)
    response = connection.getresponse()
    connection.close()
    return response


def serves_the_body(url, path):
    """Whether the body of a refused request is taken for the next request, which has no Origin."""
    address = urlsplit(url)
    body = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nOrigin: {OTHER}\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(head.encode())
        select.select([connection], [], [], 1)  # the body comes later, or it is lost with the server's buffer
        received = b""
        with contextlib.suppress(ConnectionError):
            connection.sendall(body.encode())
            while more := connection.recv(4096):
                received += more
    return b"HTTP/1.1 200" in received


def check_origins(command, ready_path, post_path):
    for listed, cases in CASES.items():
        with serving([*command, "--cors-origins", listed] if listed else command, ready_path) as url:
            for served, method, headers in cases:
                response = ask(url, method, "/" if method == "GET" else post_path, headers)
                assert (response.status != 403) == served, (listed, method, headers, response.status)
                readers = response.headers.get_all("Access-Control-Allow-Origin", [])
                assert readers == ([headers["Origin"]] if served and "Origin" in headers else []), (headers, readers)
            if not listed:
                for path in (post_path, "/" + "too-long" * 2000):
                    assert not serves_the_body(url, path), path[:20]

    mistyped = [*(word.format(port=0) for word in command), "--cors-origins", "chat.example"]
    result = subprocess.run(mistyped, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 1 and "not chat.example" in result.stdout, result.stdout
