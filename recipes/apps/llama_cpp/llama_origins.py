"""Only its own pages and localhost's may use llama-server, which needs no model as a router."""

import os

from origins import IMAGE, LINK, OTHER, WEBSOCKET, ask, check_origins
from servers import serving

os.environ["LLAMA_CACHE"] = "."
server = ["llama-server", "--port", "{port}"]
check_origins(server, "/health", "/v1/chat/completions")

with serving(server, "/health") as url:
    assert ask(url, "GET", "/v1/realtime", WEBSOCKET).status == 101
    assert ask(url, "GET", "/v1/realtime", WEBSOCKET | {"Origin": OTHER}).status == 403
    for path in ("/?q=a+prompt", "/props?model=any"):
        assert ask(url, "GET", path, LINK).status == 403, path

# With tools or its proxy, it is not for localhost's other pages either.
for options in (["--tools", "read_file"], ["--ui-mcp-proxy", "--cors-origins", "https://chat.example"]):
    with serving([*server, *options], "/health") as url:
        assert ask(url, "GET", "/health", {"Origin": url}).status == 200
        assert ask(url, "GET", "/health", {"Origin": "http://localhost:3000"}).status == 403
        assert ask(url, "GET", "/health", IMAGE).status == 403
