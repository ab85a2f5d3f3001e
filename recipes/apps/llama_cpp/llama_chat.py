"""In Chromium, llama-server's page sends a prompt to the GPU and shows the answer. It leaves chat.png."""

import base64
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from servers import fetch, serving
from weights import SKIPPED

ENTER = "\ue007"
QUIET = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
ANSWER = "return document.querySelector('[aria-label^=\"Assistant message\"]')?.innerText ?? ''"

if not (Path(os.environ["ROCM_PATH"], "share/llama_cpp_ui").exists() and shutil.which("chromedriver")):
    print("it needs llama_cpp_ui, and Chromium with chromedriver")
    sys.exit(SKIPPED)
subprocess.run([sys.executable, "smollm.py"], check=True)
subprocess.run(["llama-quantize", "bf16.gguf", "model.gguf", "Q8_0"], check=True, capture_output=True)

server = ["llama-server", "--port", "{port}", "-m", "model.gguf", "--device", "ROCm0", "-ngl", "all", "--no-warmup"]
outside_sdk = {name: value for name, value in os.environ.items() if not name.startswith("LD_")}
with (
    serving([*server, "--temp", "0", "--predict", "8", "--ctx-size", "512"], "/health") as page,
    serving(["chromedriver", "--port={port}"], "/status", outside_sdk) as driver,
):
    flags = [*QUIET.split(), "--window-size=1100,700", *["--no-sandbox"] * (os.geteuid() == 0)]
    browser = {"goog:chromeOptions": {"args": flags}, "timeouts": {"implicit": 120_000}}
    session = json.loads(fetch(f"{driver}/session", {"capabilities": {"alwaysMatch": browser}}))["value"]["sessionId"]

    def do(command, **body):
        return json.loads(fetch(f"{driver}/session/{session}/{command}", body or None))["value"]

    try:
        do("url", url=page)
        (box,) = do("element", using="css selector", value="[data-slot=input-area] [contenteditable=true]").values()
        do(f"element/{box}/value", text=f"What is the capital of France?{ENTER}")
        deadline = time.monotonic() + 900
        while "Paris" not in (answer := do("execute/sync", script=ANSWER, args=[])) and time.monotonic() < deadline:
            time.sleep(1)
        Path("chat.png").write_bytes(base64.b64decode(do("screenshot")))
    finally:
        fetch(f"{driver}/session/{session}", method="DELETE")

print(answer)
assert "Paris" in answer
