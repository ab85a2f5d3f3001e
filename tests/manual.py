"""The code blocks of the README and the guides, which tests/real/test_manual.py runs.

A page's `sh` blocks run in order, in one shell. A `text` block shows a part of what the block before it prints: its
numbers may differ, and `...` stands for any text. These marks may follow a block's language:

    file=PATH       The block is saved as this file.
    status=N        The block must end with this exit status.
    gpu             The block needs a card, and gets an emulated one.
    needs=A,B       The block needs these recipes. It runs in a test of its own, with the page's others that need them.
    slow            The block compiles a real recipe, so it runs in a test of its own, and not under --profile.
    run-by=SCRIPT   That script runs the block's commands.
    untried=WHY     No test can run the block, because it needs a real `card`, or a `host` that tests cannot reach.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

README = ROOT / "README.md"
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
MARKS = {"file", "status", "gpu", "needs", "slow", "run-by", "untried"}
FENCED = re.compile(r"^```(.*)\n((?:.*\n)*?)```$", re.MULTILINE)


@dataclass
class Block:
    page: Path
    language: str
    marks: dict[str, str]
    text: str
    shown: str = ""

    @property
    def is_run(self):
        return self.language == "sh" and not self.marks.keys() & {"untried", "run-by"}

    @property
    def group(self):
        """The name that the blocks of one test share. It is empty for those that need only the `hip` profile."""
        return "slow" if "slow" in self.marks else self.marks.get("needs", "")


def blocks_of(page):
    blocks = []
    for heading, text in FENCED.findall(page.read_text()):
        language, *marks = heading.split(" ")
        if language == "text":
            blocks[-1].shown += text
        else:
            blocks.append(Block(page, language, dict(mark.partition("=")[::2] for mark in marks), text))
    return blocks


def lines_missing(shown, printed):
    """The lines of `shown` that are not in `printed`."""

    def plain(text):
        return re.sub(r"\b\d+\b", "0", " ".join(text.split()))

    def is_printed(line):
        return re.search(".*".join(re.escape(part.strip()) for part in plain(line).split("...")), plain(printed))

    return [line for line in shown.splitlines() if not is_printed(line)]
