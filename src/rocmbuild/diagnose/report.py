"""The Markdown that a maintainer would ask for, with nothing personal in it."""

import os
import pwd
import re
from pathlib import Path

from rocmbuild.errors import without_credentials


def section(title: str, text: str) -> str:
    """The fence is longer than any in the text, so that no log line can close it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"## {title}\n\n{fence}\n{text.strip() or 'none'}\n{fence}\n"


def anonymous(text: str) -> str:
    text = without_credentials(text)
    text = re.sub(r"(?i)\b(\w*(?:token|password|secret|api_?key)\w*\"?\s*[=:]\s*)\S+", r"\1***", text)
    accounts = [entry for entry in pwd.getpwall() if entry.pw_uid == os.getuid()]
    homes = {str(Path.home()), str(Path.home().resolve()), *(entry.pw_dir for entry in accounts)} - {"/"}
    for home in sorted(homes, key=len, reverse=True):
        text = re.sub(rf"{re.escape(home)}(?![\w-])", "~", text)
    names = {
        *(entry.pw_name for entry in accounts),
        *(os.environ.get(name, "") for name in ("USER", "LOGNAME", "SUDO_USER")),
    }
    for name in names - {"", "root"}:
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", "USER", text)
    return text
