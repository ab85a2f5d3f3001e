"""Compiles several source files as one, so that their headers are read once.

The build system is not told. The compile of a group's first file makes the code of all, and the others' objects are
empty. So compile_commands.json still has a true command for each file.
"""

import json
import os
import re
from fnmatch import fnmatchcase

from rocmbuild.build.launcher.command import LINE_MARKER, Compile, Failed, jobs_of, marked_path, preprocessed
from rocmbuild.build.launcher.settings import (
    Rule,
    Settings,
    locked,
    read_json,
    read_text,
    rule_for,
    short_hash,
    write_text,
)

_GAP = r"(?:[ \t]|/\*(?:(?!\*/).)*\*/|\\\r?\n)*"
_DIRECTIVE = re.compile(rf"^\ufeff?{_GAP}#{_GAP}(include|define|undef|pragma)\b{_GAP}(\w*)(.*)", re.MULTILINE)
# These pragmas apply only to the statement after them, or only to warnings.
_LOCAL_PRAGMA = re.compile(r"(no)?unroll|omp|once|(end)?region|message|warning|(clang|GCC) +(diagnostic|loop|unroll)")
# What a compiler warns of only because the files are no longer apart.
_PREAMBLE = """#ifdef __clang__
#pragma clang diagnostic ignored "-Wmacro-redefined"
#elif defined __cplusplus
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif
"""
# A header or a macro can hide this pragma. Its effect would silently change the layout of the next file's types.
_UNPACKED = 'struct {0} {{ double x; }}; static_assert(alignof({0}) == alignof(double), "#pragma pack is left on");'


def plan(rules: list[Rule], root: str, database: str) -> dict[str, list[str]]:
    """Returns the source files that each grouped object stands for. A group has one CMake target and one command."""
    alike: dict[tuple[int, str, str, str, int], list[tuple[str, str]]] = {}
    for entry in read_json(database):
        source, output = entry["file"], entry.get("output", "")
        target, is_cmakes, _ = output.partition(".dir/")
        # In C, two files' `static int x;` would become one variable with no error.
        if is_cmakes and not source.endswith(".c") and (rule := rule_for(rules, root, source)).group > 1:
            flags = entry["command"].rpartition(" -o ")[0]
            kind = (rules.index(rule), target, flags, os.path.splitext(source)[1], rule.group)
            alike.setdefault(kind, []).append((source, os.path.normpath(output)))
    sources: dict[str, list[str]] = {}
    for (*_, size), files in alike.items():
        files.sort()
        count = -(-len(files) // size)
        for index in range(count):
            group = files[len(files) * index // count : len(files) * (index + 1) // count]
            sources |= {output: [] for _, output in group} | {group[0][1]: [source for source, _ in group]}
    return sources


def sources_of(compile: Compile, settings: Settings) -> list[str]:
    """Returns the files whose code this compile has to make, which may be none."""
    database = os.path.abspath("compile_commands.json")  # ninja runs every command in the project's build folder
    if settings.rule_for(compile.source).group == 1 or not os.path.exists(database):
        return [compile.source]
    file = f"{settings.scratch}/groups-{short_hash([database, os.stat(database).st_mtime_ns])}.json"
    with locked(file):
        if not os.path.exists(file):
            write_text(file, json.dumps(plan(settings.rules, settings.root, database)))
    sources: dict[str, list[str]] = read_json(file)
    return sources.get(os.path.relpath(compile.output), [compile.source])


def can_share(source: str, rule: Rule) -> bool:
    """Whether the file reads its headers as its neighbours would, and leaves the compiler as it found it."""
    text = read_text(source)
    own_macros: set[str] = set()
    if not all(map(_LOCAL_PRAGMA.match, re.findall(r'_Pragma\s*\(\s*"?(.*)', text))):
        return False
    for directive, name, rest in _DIRECTIVE.findall(text):
        if directive == "pragma" and not _LOCAL_PRAGMA.match(name + rest):
            return False
        if directive == "include" and own_macros:
            return False
        if directive in ("define", "undef") and not any(fnmatchcase(name, each) for each in rule.harmless_macros):
            # A header that is read only once would not define its macro again for the next file.
            if directive == "undef" and name not in {*own_macros, *rule.local_macros}:
                return False
            own_macros.add(name)
    return not re.search(r'["\n]', source)


def redefining(compile: Compile, sources: list[str], rule: Rule) -> set[str]:
    """Returns the files that may define a macro which a header defines too. Ending theirs would end the header's.

    The source of `compile` is written here, and has to be a free name.
    """
    if len(sources) == 1:
        return set()
    allowed = [*rule.harmless_macros, *rule.local_macros]
    owners: dict[str, set[str]] = {}
    for source in sources:
        for name in _macros_of(source):
            if not any(fnmatchcase(name, each) for each in allowed):
                owners.setdefault(name, set()).add(source)
    if not owners:
        return set()
    write_text(compile.source, joined(sources, rule))
    try:
        text = preprocessed([*compile.words, "-dD"], [word for job in jobs_of(compile.words) for word in job])
    except Failed:  # so will the group's compile
        return set()
    found: set[str] = set()
    for definition in re.finditer(os.fsencode(rf"\n#define ({'|'.join(owners)})\b"), text):
        marker = LINE_MARKER.match(text, text.rfind(b"\n# ", 0, definition.start()))
        if not marker or marked_path(marker[1]) not in (compile.source, *sources, "<command line>", "<command-line>"):
            found |= owners[os.fsdecode(definition[1])]
    return found


def joined(sources: list[str], rule: Rule) -> str:
    """Returns a source file that includes them all. Each file's macros end with it."""
    lines = []
    for index, source in enumerate(sources):
        macros = sorted({*_macros_of(source), *rule.local_macros})
        lines += [_UNPACKED.format(f"babs_before_file_{index}")] if index else []
        lines += [f'#pragma push_macro("{name}")' for name in macros]
        lines += [f'#include "{source}"']
        lines += [f'#pragma pop_macro("{name}")' for name in macros]
    return _PREAMBLE + "\n".join(lines) + "\n"


def _macros_of(source: str) -> set[str]:
    return {name for directive, name, _ in _DIRECTIVE.findall(read_text(source)) if directive in ("define", "undef")}
