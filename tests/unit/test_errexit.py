"""No bundled script has an `a && b` or a `! a` whose failure errexit ignores."""

import re

import pytest
import tree_sitter_bash
import yaml
from harness import ROOT, git
from tree_sitter import Language, Parser

SCRIPT_KEYS = {"prepare", "configure", "build", "install", "finish", "script", "checks", "tests"}
# Where one of these ends, errexit sees the status of its last command.
PASSING_ON = {"program", "subshell", "command_substitution", "function_definition"}


def ignored_failures(script):
    root = Parser(Language(tree_sitter_bash.language())).parse(script.encode()).root_node
    assert not root.has_error, f"cannot parse:\n{script}"
    return [node.text.decode() for node in descendants(root) if is_exempt(node) and not is_heeded(node)]


def descendants(node):
    yield node
    for child in node.children:
        yield from descendants(child)


def is_exempt(node):
    """Whether errexit lets this command fail."""
    return node.type == "negated_command" or (node.type == "list" and node.children[1].type == "&&")


def is_heeded(node):
    """Whether a condition reads the command's status, or the status becomes that of the whole script."""
    parent = node.parent
    if parent.type == "pipeline":  # the parser puts `!` inside the pipeline that it negates
        return is_heeded(parent)
    if parent.type == "list" and node == parent.children[0]:
        return True  # the operator reads it, and the whole list is judged by itself
    later = [each for each in parent.children if each.start_byte >= node.end_byte and each.type != "comment"]
    if parent.type in ("if_statement", "elif_clause", "while_statement"):
        if any(each.type in ("then", "do_group") for each in later):
            return True
    elif parent.type == "do_group":
        return False  # the next round follows
    branches = ("elif_clause", "else_clause", "case_item", "file_redirect", "heredoc_redirect")
    is_last = all(not each.is_named or each.type in branches for each in later)
    return is_last and (parent.type in PASSING_ON or is_heeded(parent))


def scripts_in(value, key=""):
    """The shell scripts among a recipe's values."""
    if isinstance(value, dict):
        for name, each in value.items():
            yield from scripts_in(each, key if key == "tests" and isinstance(each, str) else name)
    elif isinstance(value, list) and key == "checks":
        for each in value:
            yield from scripts_in(each, key)
    elif key in SCRIPT_KEYS:
        yield "\n".join(value) if isinstance(value, list) else value


def bundled_scripts():
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if not (path := ROOT / name).is_file():
            continue
        text = path.read_text(errors="replace")
        if name.endswith(".yaml") and name.startswith(("recipes/", "src/rocmbuild/resolve/", ".ci/")):
            yield from ((name, script) for script in scripts_in(yaml.load(text, yaml.BaseLoader)))
        elif (name.endswith(".sh") or re.match(r"#!.*\b(ba)?sh\b", text)) and path.name != "env_rocm.sh":
            yield name, text  # people source env_rocm.sh, in shells without errexit


def test_no_bundled_script_hides_a_failure():
    scripts = list(bundled_scripts())
    assert {".ci/long", "recipes/runtime/hip.yaml", "src/rocmbuild/examples/common.sh"} <= dict(scripts).keys()
    assert [(name, command) for name, script in scripts for command in ignored_failures(script)] == []


@pytest.mark.parametrize(
    "script",
    [
        "a && b\nc",
        "! a; c",
        "! a | b\nc",
        "a && b >out\nc",
        "a || b && c\nd",
        "a || ! b\nc",
        "for x in y; do a && b; done",
        "if x; then a && b; fi\nc",
        "case x in y) a && b ;; esac\nc",
        "{ a && b; }\nc",
        "f() { a && b; c; }",
    ],
)
def test_an_ignored_failure_is_found(script):
    assert ignored_failures(script)


@pytest.mark.parametrize(
    "script",
    [
        "c\na && b && c  # the last line",
        "c\n! a | b",
        "a && b || exit\nc",
        "if a && ! b; then c; elif ! d; then e; fi\nf",
        "while ! a; do b; done\nc",
        "(a && b)\nc",
        "x=$(a && b)\nc",
        "[[ a && ! b ]]\nc",
        "echo 'a && b'\ncat <<E\n! a\nE\nc",
    ],
)
def test_a_failure_that_counts_is_let_be(script):
    assert not ignored_failures(script)
