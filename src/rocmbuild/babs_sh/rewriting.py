"""Rewrites the commands of a .binfo file for a recipe.

babs.sh reads from and installs into one prefix. A recipe reads $ROCM_PATH and installs into $INSTALL_DIR, so each
mention of the prefix has to become one or the other.
"""

import re
from collections.abc import Iterator

SDK, INSTALL_DIR = "${ROCM_PATH}", "${INSTALL_DIR}"
SETS_THE_SHELL = re.compile(r"""\s*((export|unset|source|\.)\s|\w+=("[^"]*"|'[^']*'|\$\([^()]*\)|[^\s"'])*\s*$)""")
_DESTINATION = re.compile(
    r"""(?i)(prefix|(lib|bin|sbin|include|data|man|doc|dest|install|install_)dir)(:\w+)?[= ]["']?$"""
)
_LOOKED_IN = re.compile(r"""(-[IL] ?|--with-[\w-]+=|-D[\w:]+=|(PATH|HOME|ROOT|FLAGS|CC|CXX)=\S*|^\s*)["']?$""")
_FILE_COMMAND = re.compile(r"\b(cp|install|mkdir|ln|mv|touch|rm|chmod|cd|sed|rsync|tar|echo|cat)\s|^\s*(if|\[|test)\s")
_UNAVAILABLE = {
    r"\bpip3? +install\b|setup\.py +(install|develop)": "a build has no Python to install into; use `python:`",
    r"\b(wget|curl|git +(clone|fetch|pull))\b": "a build has no network; set `network: true`, or pin a source",
    r"\bgit +(?!clone|fetch|pull)\w": "a build's copy of the source has no .git",
    r"\bsudo\b": "a build does not run as root",
}


def rewrite(command: str, is_install: bool, losses: list[str]) -> str:
    def place(mention: re.Match[str]) -> str:
        before, after = command[: mention.start()], command[mention.end() :]
        if _DESTINATION.search(before) and not re.search(r"--with-[\w-]+=$", before):
            return INSTALL_DIR
        if _LOOKED_IN.search(before):
            return SDK
        if _FILE_COMMAND.search(before):
            is_last_word = not re.search(r"\s", after.strip())
            return INSTALL_DIR if is_install or (is_last_word and not before.startswith(("cd ", "echo "))) else SDK
        chosen = INSTALL_DIR if is_install else SDK
        losses.append(
            f"whether `{command.split()[0]}` reads the SDK or installs into it: it gets {chosen}. "
            "A build reads $ROCM_PATH, and installs into $INSTALL_DIR"
        )
        return chosen

    losses += [f"`{command}`: {why}" for pattern, why in _UNAVAILABLE.items() if re.search(pattern, command)]
    command = re.sub(re.escape(SDK), place, command)
    # A link must survive the SDK's move, and make and ninja leave the job pool when they are given -j.
    command = re.sub(rf"\bln (-\w*s\w*) (?=\S*{re.escape(INSTALL_DIR)})", r"ln \1r ", command)
    return re.sub(r"(\b(?:make|ninja)\b[^;&|]*?) +-j ?\$\{JOBS\}", r"\1", command).strip()


def host_packages(commands: str) -> Iterator[str]:
    if re.search(r"\bmake\b", commands):
        yield "make"
    if re.search(r"\bautoreconf\b|autogen\.", commands):
        yield from ("autoconf", "automake", "libtool")


def double_quoted(word: str) -> str:
    """For bash, which then expands only ${...}."""
    return '"' + re.sub(r'["\\`]|\$(?!\{)', r"\\\g<0>", word) + '"'
