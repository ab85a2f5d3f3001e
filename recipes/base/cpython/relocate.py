"""Makes conda's Python work from any folder. The arguments are the packages' paths.json files.

conda's files name a long placeholder, which its installer would replace with one fixed folder.
"""

import json
import re
import runpy
import sys
from pathlib import Path

# These flags would put the build's folders into every extension, or need conda's own linker.
CONDA_FLAGS = r" ?(-Wl,-rpath(-link)?,|-B |-isystem |-[IL]){}\S*"


def use_host_data(library: Path, placeholder: bytes) -> None:
    """Points a library at the host's certificates and terminal descriptions. A text must keep its length."""

    def replace(text: re.Match[bytes]) -> bytes:
        new = text[0].replace(placeholder + b"/ssl", b"/etc/ssl").replace(placeholder, b"/usr")
        return new.ljust(len(text[0]), b"\0")

    content = re.sub(re.escape(placeholder) + rb"[^\0]*", replace, library.read_bytes())
    library.unlink()  # this Python may have loaded it
    library.write_bytes(content)
    library.chmod(0o755)


def follow_the_interpreter(module: Path, placeholder: str) -> None:
    """Rewrites sysconfig's variables, so that they name the folder that Python runs from."""
    variables = runpy.run_path(str(module))["build_time_vars"] | {"TZPATH": "/usr/share/zoneinfo"}
    flags = CONDA_FLAGS.format(re.escape(placeholder))
    texts = {name: re.sub(flags, "", value) for name, value in variables.items() if isinstance(value, str)}
    module.write_text(
        f"import sys\n\nbuild_time_vars = {variables | texts!r}\n".replace(placeholder, "@PREFIX@")
        + "for name, value in build_time_vars.items():\n"
        "    if isinstance(value, str):\n"
        "        build_time_vars[name] = value.replace('@PREFIX@', sys.base_prefix)\n"
    )


for listing in sys.argv[1:]:
    for entry in json.loads(Path(listing).read_text())["paths"]:
        path, placeholder = Path(entry["_path"]), entry.get("prefix_placeholder")
        if placeholder and path.match("_sysconfigdata*.py"):
            follow_the_interpreter(path, placeholder)
        elif placeholder and path.match("lib/lib*.so*") and not path.name.startswith("libpython"):
            use_host_data(path, placeholder.encode())
