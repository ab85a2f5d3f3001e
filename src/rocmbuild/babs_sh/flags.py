"""The flags of babs.sh, as commands."""

from itertools import takewhile

_COMMANDS = {
    ("-c", "--configure"): ["configure"],
    ("-i", "--init"): ["apply-patches"],
    ("-f", "--fetch"): ["fetch"],
    ("-co", "--checkout"): ["checkout"],
    ("-ap", "--apply_patches"): ["apply-patches"],
    ("-ca", "--checkout_apply"): ["checkout", "apply-patches"],
    ("-b", "--build"): ["build"],
    ("--clean",): ["clean"],
    ("-rs", "--reset"): ["clean", "checkout", "apply-patches"],
    ("-rb", "--rebuild"): ["rebuild"],
    ("-rsb", "--reset_build"): ["checkout", "apply-patches", "rebuild"],
    ("-up", "--update"): ["update"],
}
FLAGS = [flag for flags in _COMMANDS for flag in flags]


def translate(flag: str, rest: list[str]) -> list[list[str]]:
    """The command lines to run, in order. Options go to the last, and --force to whatever takes it."""
    commands = next(commands for flags, commands in _COMMANDS.items() if flag in flags)
    forced = [word for word in rest if word == "--force"]
    rest = [word for word in rest if word != "--force"]
    names = list(takewhile(lambda word: not word.startswith("-"), rest))
    lines = [[command, *names, *(forced if command != "clean" else [])] for command in commands]
    lines[-1] += rest[len(names) :]
    if commands[-1] == "rebuild" and not names:
        lines[-1].append("--all")
    return lines
