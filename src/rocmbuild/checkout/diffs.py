"""Reads a patch file strictly, and rewrites it in the one form that `git apply` cannot misread.

Left to itself, git guesses how many folders to strip, skips what it takes for prose, and applies quoted diffs.
"""

import codecs
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

_NULL = b"/dev/null"
_HUNK = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_MAIL = re.compile(rb"From [0-9a-f]{40,64} |Subject: ")
_COVER_LETTER = re.compile(rb"^Subject: \[[^]]*\b0+/\d+\]")
_DIFFSTAT = re.compile(rb" \S.* \| +(\d+|Bin)")
_GIT_HEADER = re.compile(rb"(old|new|deleted file|new file) mode |(rename|copy) (from|to) |((dis)?similarity )?index ")
_MOVE = re.compile(rb"((?:rename|copy) (?:from|to) )(.*)")
_BINARY = re.compile(rb"(literal|delta) \d+$|[A-Za-z][!-~]{5,}$|$")
_NOT_IN_THE_DIFF = re.compile(rb"Only in .*: |Binary files .* differ|Submodule \S+ [0-9a-f]+\.\.")


class Malformed(Exception):
    """The text cannot be applied as its author meant."""


@dataclass
class FileDiff:
    old: bytes = b""
    new: bytes = b""
    git_header: list[bytes] = field(default_factory=list)
    dates: tuple[bytes, bytes] = (b"", b"")  # `diff -N` marks a missing file by the year 1970
    body: list[bytes] = field(default_factory=list)

    @property
    def creates(self) -> bool:
        return self.old == _NULL or b"\n".join(self.git_header[1:2] + self.body[:1]).startswith(
            (b"new file", b"@@ -0,0 ")
        )

    @property
    def has_prefixes(self) -> bool:
        return self.old.startswith((b"a/", _NULL)) and self.new.startswith((b"b/", _NULL))

    def names(self, strip: int) -> list[bytes]:
        """Returns the paths that this diff may apply to, the likeliest first."""
        names = [self.old, self.new] if self.new.startswith(self.old) else [self.new, self.old]
        inside = [name.split(b"/", strip)[-1].removeprefix(b"./") for name in names if name.count(b"/") >= strip]
        return [name for name in inside if not name.startswith((b"/", b"../", b"dev/null"))]

    @cached_property
    def paths(self) -> list[bytes]:
        """The old and the new path, without the prefixes that `patch -p1` strips."""
        if not self.git_header:
            return (self.names(1) or self.names(0) or [self.new])[:1] * 2
        if moved := [_unquoted(found[2]) for line in self.git_header if (found := _MOVE.match(line))]:
            return moved if moved[1:] else moved * 2
        both = self.git_header[0].removeprefix(b"diff --git ")
        half = both[: len(both) // 2]
        is_bare = both == half + b" " + half  # from `git diff --no-prefix`
        if not is_bare and (prefixed := re.fullmatch(rb"([^/]*/(.+)) [^/ ]*/\2", both)):
            half = prefixed[1]  # the two prefixes may differ in length
        names = [name for name in (self.old, self.new) if name not in (b"", _NULL)] or [_unquoted(half)]
        return [name if is_bare else name.partition(b"/")[2] for name in (names[0], names[-1])]

    def text(self, old: bytes, new: bytes) -> bytes:
        """Returns the diff with these paths, behind a/ and b/."""
        a, b = _quoted(b"a/" + old), _quoted(b"b/" + new)
        lines = [b"diff --git %s %s" % (a, b)] if self.git_header else []
        for line in self.git_header[1:]:
            move = _MOVE.match(line)
            lines.append(move[1] + _quoted(old if move[1].endswith(b"from ") else new) if move else line)
        if self.new:
            lines.append(b"--- %s\t%s" % (_NULL if self.old == _NULL else a, self.dates[0]))
            lines.append(b"+++ %s\t%s" % (_NULL if self.new == _NULL else b, self.dates[1]))
        return b"".join(line + b"\n" for line in [*lines, *self.body])

    def parts(self) -> list[tuple[str, bytes]]:
        """Returns the name and text of each piece that can be applied alone: a hunk, a rename, or a whole file."""
        old, new = self.paths
        starts = [at for at, line in enumerate(self.body) if _HUNK.match(line)]
        if not starts or self.creates or self.new == _NULL:
            return [(f"the change to {os.fsdecode(new)}", self.text(old, new))]
        header = [line for line in self.git_header if not line.startswith(b"index ")]
        parts = FileDiff(git_header=header).parts() if header[1:] else []
        for number, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=True), 1):
            line = int(re.findall(rb"\d+", self.body[start])[0])
            hunk = FileDiff(self.old, self.new, dates=self.dates, body=self.body[start:end])
            parts.append((f"hunk {number} of {os.fsdecode(new)} at line {line}", hunk.text(new, new)))
        return parts


def parse(content: bytes) -> list[FileDiff]:
    """Returns the diffs of a patch file or mailbox, but not those that a message quotes. A cover letter has none."""
    lines = content.split(b"\n")[:-1]
    starts = [number for number, line in enumerate(lines) if _MAIL.match(line)]
    diffs, has_cover_letter = [], False
    for start, end in zip([0, *starts], [*starts, len(lines)], strict=True):
        if start < end and _COVER_LETTER.match(lines[start]):
            has_cover_letter = True
        else:
            diffs += _parse_mail(lines[:end], start)
    if not diffs and not has_cover_letter:
        raise Malformed("it holds no unified diff, as `git diff` or `diff -u` writes one")
    return diffs


def _parse_mail(lines: list[bytes], at: int) -> list[FileDiff]:
    diffs: list[FileDiff] = []
    errors: list[Malformed] = []
    in_message = at < len(lines) and bool(_MAIL.match(lines[at]))
    while at < len(lines):
        line, following = lines[at], _line(lines, at + 1)
        try:
            if line.startswith(b"diff --git ") or _starts_file(lines, at):
                diff, at = _parse_file(lines, at)
                diffs.append(diff)
                continue
            if _HUNK.match(line):
                raise Malformed(f"the hunk at line {at + 1} belongs to no file")
            if _NOT_IN_THE_DIFF.match(line):
                raise Malformed(f"line {at + 1} names a change that it does not hold: {line.decode(errors='replace')}")
        except Malformed as error:
            errors.append(error)
        ends_message = in_message and (not (diffs or errors) or following.startswith((b"diff ", b"--- ")))
        if line == b"---" and (ends_message or _DIFFSTAT.match(following)):
            diffs, errors, in_message = [], [], False
        at += 1
    if errors:
        raise errors[0]
    return diffs


def _line(lines: list[bytes], at: int) -> bytes:
    return lines[at] if at < len(lines) else b"end"


def _starts_file(lines: list[bytes], at: int) -> bool:
    return _line(lines, at).startswith(b"--- ") and _line(lines, at + 1).startswith(b"+++ ")


def _parse_file(lines: list[bytes], at: int) -> tuple[FileDiff, int]:
    diff, first = FileDiff(), at
    if lines[at].startswith(b"diff --git "):
        at += 1
        while _GIT_HEADER.match(_line(lines, at)):
            at += 1
        diff.git_header = lines[first:at]
        if any(line.endswith(b" 160000") for line in diff.git_header):
            raise Malformed(f"line {first + 1} moves a submodule, which changes no file")
    start = at
    if _starts_file(lines, at):
        (diff.old, old_date), (diff.new, new_date) = _name(lines[at]), _name(lines[at + 1])
        diff.dates, start = (old_date, new_date), at + 2
        at = _end_of_hunks(lines, start)
    elif _line(lines, at) == b"GIT binary patch":
        at += 1
        while _BINARY.match(_line(lines, at)):
            at += 1
    elif len(diff.git_header) == 1:
        raise Malformed(f"no change follows line {first + 1}")
    diff.body = lines[start:at]
    return diff, at


def _name(line: bytes) -> tuple[bytes, bytes]:
    name, *date = re.split(rb"\t| +(?=\d{4}-\d\d-\d\d \d)", line[4:], maxsplit=1)
    return _unquoted(name), b"".join(date)


def _end_of_hunks(lines: list[bytes], at: int) -> int:
    if not _HUNK.match(_line(lines, at)):
        raise Malformed(f"line {at + 1} should start a hunk")
    while header := _HUNK.match(_line(lines, at)):
        number, old, new = at + 1, int(header[2] or 1), int(header[3] or 1)
        at += 1
        while old or new or _line(lines, at).startswith(b"\\ "):
            sign = _line(lines, at)[:1] or b" "  # editors strip the space from an empty line
            old, new, at = old - (sign in b" -"), new - (sign in b" +"), at + 1
            if sign not in b" +-\\" or min(old, new) < 0:
                raise Malformed(f"the hunk at line {number} does not have the lines that its header counts")
    past = at
    while _line(lines, past)[:1] in (b"", b" "):
        past += 1
    is_signature = _line(lines, past) in (b"--", b"-- ", b"---") and _line(lines, past + 1)[:1] not in (b"+", b"-")
    if _line(lines, past)[:1] in (b"+", b"-") and not is_signature and not _starts_file(lines, past):
        raise Malformed(f"line {past + 1} lies past the lines that the hunk at line {number} counts")
    return at


def readings(diffs: list[FileDiff], kind_of: Callable[[str], str]) -> list[bytes]:
    """Returns the patch once for each way to read its paths. `kind_of` gives `blob`, `tree` or neither for a path."""
    unsure = [diff for diff in diffs if not diff.git_header and not diff.has_prefixes]
    changed = [diff for diff in unsure if not diff.creates]

    def find(diff: FileDiff, strip: int) -> bytes | None:
        return next((name for name in diff.names(strip) if kind_of(os.fsdecode(name)) == "blob"), None)

    def can_create(diff: FileDiff, strip: int) -> bool:
        top, slash, _ = diff.new.partition(b"/")
        if strip:
            return bool(slash) and diff.old != _NULL and not diff.old.startswith(top + slash)
        return not slash or top == b"." or kind_of(os.fsdecode(top)) == "tree"

    def text(diff: FileDiff, strip: int) -> bytes:
        if diff.git_header:
            return diff.text(*diff.paths)
        strip = 1 if diff.has_prefixes else strip
        if not (names := diff.names(strip)):
            raise Malformed(f"{os.fsdecode(diff.new)} is no path inside the source")
        path = names[0] if len(set(names)) == 1 else find(diff, strip) or names[0]
        return diff.text(path, path)

    strips = [strip for strip in (0, 1) if all((find if changed else can_create)(d, strip) for d in changed or unsure)]
    if not strips:
        lost = next((diff for diff in changed if not find(diff, 0) and not find(diff, 1)), unsure[0])
        path = os.fsdecode(lost.old if lost.new == _NULL else lost.new)
        raise Malformed(f"it is not clear which file of the source {path} means; start its paths with a/ and b/")
    if not unsure or all(diff.old.split(b"/")[0] == diff.new.split(b"/")[0] for diff in changed or unsure):
        strips = strips[:1]  # one folder on both sides is no prefix, if the source has it
    return list(dict.fromkeys(b"".join(text(diff, strip) for diff in diffs) for strip in strips))


def _quoted(name: bytes) -> bytes:
    escaped = re.sub(rb'[\0-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], name)
    return name if escaped == name else b'"%s"' % escaped


def _unquoted(name: bytes) -> bytes:
    return codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name
