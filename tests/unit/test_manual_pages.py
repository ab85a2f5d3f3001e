"""The manual's links lead somewhere, its commands exist, and a test runs those of the README and the guides."""

import re

import pytest
import typer
from harness import ROOT, git
from manual import FENCED, GUIDES, MARKS, README, blocks_of, lines_missing

from rocmbuild.cli.main import app

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
# What a line has to hold for each reason. The emulator serves all other commands that need a card.
EXCUSES = {"card": r"\bbabs bench\b", "host": r"https://|tls://| -hf |^podman build "}


def prose_of(page):
    return FENCED.sub("", page.read_text())


def leads_somewhere(folder, link):
    path, _, anchor = link.partition("#")
    if not anchor or not (folder / path).exists():
        return (folder / path).exists()
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(folder / path))
    return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [README, *GUIDES], ids=lambda page: page.stem)
def test_each_block_is_run_or_has_a_reason_not_to_be(page):
    assert not re.findall(r"(?m)^(?: {4}|\t| *```| *~~~).*", prose_of(page)), "no test would see this code"
    for block in blocks_of(page):
        assert block.marks.keys() <= MARKS, block
        assert block.language in ("sh", "yaml") or "file" in block.marks, block  # test_schemas.py reads the YAML
        assert block.is_run or not block.shown, block
        if "untried" in block.marks:
            assert re.search(EXCUSES[block.marks["untried"]], block.text), block
        if script := block.marks.get("run-by"):
            for line in block.text.splitlines():
                assert re.search(rf"(?m)^{re.escape(line)}( |$)", (ROOT / script).read_text()), block


def test_shown_output_may_differ_only_in_numbers_and_omissions():
    printed = "ready (3 built)\n  on   gfx1100\n"
    assert lines_missing("ready (12 built)\n...\nready ... gfx1100\non gfx1100", printed) == []
    assert lines_missing("ready (3 failed)\non gfx906", printed) == ["ready (3 failed)", "on gfx906"]


def test_each_link_leads_to_a_file_and_heading():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))]
    broken = [
        (page.name, link)
        for page, link in links
        if not leads_somewhere(page.parent, page.name + link if link.startswith("#") else link)
    ]
    assert len(links) > 50 and broken == []


def test_each_page_that_the_code_names_exists():
    pattern = r"docs/[a-z/-]+\.md(#[a-z-]+)?"
    named = set(git(ROOT, "grep", "-ohE", pattern, "--", ":!*.md", ":!patches").split())
    assert named and [link for link in named if not leads_somewhere(ROOT, link)] == []


def test_the_commands_in_sentences_and_untried_blocks_exist_with_their_flags():
    babs = typer.main.get_command(app)
    context = typer.Context(babs)
    calls = [
        (page.name, *call)
        for page in [README, *ROOT.glob("docs/**/*.md")]
        for call in re.findall(r"`babs ([a-z-]+)([^`\n]*)`", prose_of(page))
        + re.findall(r"(?m)^babs ([a-z-]+)([^#\n]*)", "".join(block.text for block in blocks_of(page)))
    ]
    assert len(calls) > 50
    for page, name, rest in calls:
        command = babs if name.startswith("-") else babs.get_command(context, name)
        assert command, (page, name)
        commands = [command, *getattr(command, "commands", {}).values()]
        flags = {flag for each in commands for option in each.params for flag in option.opts}
        assert set(re.findall(r"(?<= )--[a-z-]+", f" {name}{rest}".partition(" -- ")[0])) <= flags, (page, name, rest)
