"""Writes cases, in the form of compiler/case.h, that have one right answer on the CPU and the GPU under -fwrapv."""

import itertools
import random
from dataclasses import dataclass, field

HEADER = '#include "case.h"\n'
TYPES = [f"{sign}{bits}" for bits in (8, 16, 32, 64) for sign in "iu"]
CONSTANTS = [0, 1, 2, 3, 7, 10, 255, 256, 0x3FF, 0x7FFF, 0x8000, 0xFF00, 0xFFFF, 0xFF00FF, 0xFFFFFF, 0xFFFF0000]
CONSTANTS += [2**31 - 1, 2**31, 2**32 - 1]


def _narrowed(value, sign, bits, type_):
    """The lowest bits of `value`, extended in a way that the compiler can see."""
    if bits in (8, 16, 32, 64):
        return f"({type_})({sign}{bits}){value}"
    width = 32 if bits < 32 else 64
    if sign == "u":
        return f"({type_})((u{width}){value} & {2**bits - 1:#x})"
    return f"({type_})((i{width}){value} << {width - bits} >> {width - bits})"


def divisions():
    """Each type's quotient and remainder, of operands around every width at which the back end changes its method."""
    widths = [8, 16, 22, 23, 24, 25, 31, 32, 33, 64]
    for type_, sign, bits in itertools.product(["i32", "u32", "i64", "u64"], "iu", widths):
        width = int(type_[1:])
        if bits > width:
            continue
        # Two numerators, since LLVM takes the remainder of the same one from the quotient and then forgets the ranges.
        first, second = (_narrowed(value, sign, bits, type_) for value in "ac")
        minimum = f"({type_})1 << {width - 1}"
        divisors = {f"{s}{b}": _narrowed("b", s, b, type_) for s, b in ((sign, bits), ("i", 8), ("u", 8))}
        divisors |= {"seven": f"({type_})7", "minus_three": f"({type_})-3", "shifted": f"(({type_})2 << (b & 7))"}
        for name, divisor in divisors.items():
            guard = f"c ^= a; if ({divisor} == 0) b = 1; if ({first} == {minimum}) a++; if ({second} == {minimum}) c++;"
            result = f"(u64)({first} / {divisor}) * 1000003 + (u64)({second} % {divisor})"
            yield f"CASE({type_}_of_{sign}{bits}_by_{name}) {{ {guard} return {result}; }}\n"
    for type_ in TYPES[:6]:
        yield f"""typedef {type_} Pair_{type_} __attribute__((vector_size(2 * sizeof({type_}))));
CASE(pairs_of_{type_}) {{
  Pair_{type_} x = {{({type_})a, ({type_})c}}, y = {{({type_})(i8)(b | 1), ({type_})(i8)(c | 1)}};
  x = x >> {0 if type_[0] == "u" else 1} >> {8 if type_.endswith("32") else 0};
  return (u64)(x / y)[0] * 1000003 + (u64)(~x % y)[1];
}}
"""


@dataclass
class Record:
    name: str
    written: list[tuple[str, str]] = field(default_factory=list)  # paths and types; together they set all that is read
    read: list[tuple[str, str]] = field(default_factory=list)


class Program:
    """Structs and unions, functions that take and return them by value, and a case that calls those."""

    def __init__(self, seed):
        self.chance, self.name = random.Random(seed), f"seed_{seed}"
        self.records, self.functions, self.lines, self.counter = [], [], [], itertools.count()
        self.read, self.written = [], []

    def pick(self, *choices):
        return self.chance.choice(choices)

    def new_name(self, kind):
        return f"{kind}{next(self.counter)}_{self.name}"

    def add_struct(self):
        record, members = Record(self.new_name("Struct")), []
        for name in (f"m{i}" for i in range(self.chance.randint(2, 4))):
            type_, shape = self.pick(*TYPES), self.pick("plain", "plain", "array", "bits", "record")
            inner, declaration = Record("", [("", type_)], [("", type_)]), f"{type_} {name}"
            if shape == "record" and (small := [each for each in self.records if len(each.read) < 10]):
                inner = self.pick(*small)
                declaration = f"{inner.name} {name}"
            elif shape == "bits":
                declaration += f" : {self.chance.randint(2, int(type_[1:]))}"
            paths = [f".{name}[{i}]" for i in range(self.pick(1, 2, 3))] if shape == "array" else [f".{name}"]
            members.append(f"{declaration}[{len(paths)}];" if shape == "array" else f"{declaration};")
            record.written += [(path + rest, kind) for path in paths for rest, kind in inner.written]
            record.read += [(path + rest, kind) for path in paths for rest, kind in inner.read]
        self.lines.append(f"typedef struct {{ {' '.join(members)} }} {record.name};")
        self.records.append(record)

    def add_union(self):
        """It is written as words, so that every byte has a value, and also read as a struct that may have padding."""
        types = [self.pick(*TYPES) for _ in range(self.chance.randint(2, 3))]
        size = 0
        for bytes_ in (int(type_[1:]) // 8 for type_ in types):
            size += -size % bytes_ + bytes_
        words = [(f".words[{i}]", "u32") for i in range(-(-size // 4))]
        parts = [(f".parts.m{i}", type_) for i, type_ in enumerate(types)]
        record = Record(self.new_name("Union"), words, words + parts)
        members = " ".join(f"{type_} m{i};" for i, type_ in enumerate(types))
        self.lines.append(f"typedef union {{ struct {{ {members} }} parts; u32 words[{len(words)}]; }} {record.name};")
        self.records.append(record)

    def part(self, value):
        """A byte or a little more, for which the GPU has instructions of its own."""
        shifted = f"(({self.pick('i32', 'u32')}){value} >> {self.pick(0, 8, 16, 24)})"
        return self.pick(
            f"(u8){shifted}", f"(i8){shifted}", f"(i16){shifted}", f"({shifted} & {self.pick(0xFF, 0x3FF)})"
        )

    def expression(self, type_, depth=3):
        if depth == 0 or self.chance.random() < 0.1:
            if self.chance.random() < 0.15:
                return f"({type_}){self.pick(1, 1, -1) * self.pick(*CONSTANTS)}L"
            return f"({type_}){self.pick(*self.read)[0]}"
        inner = self.pick(type_, type_, self.pick(*TYPES))
        bits = int(inner[1:])
        x, y, z = (self.expression(inner, depth - self.pick(1, 1, depth)) for _ in range(3))
        amount = self.pick(self.chance.randrange(bits), self.chance.randrange(0, bits, 8), f"({y} & {bits - 1})")
        byte, place = self.pick(0, 8, 16, 24), self.pick(0, 8, 16, 24)
        vector, dot = f"(Vector_{self.pick(*TYPES[:6])})(u64)", f"dot_{self.pick('i8', 'u8')}"

        def product():
            return f"{self.part(self.expression('u32', 0))} * {self.part(self.expression('u32', 0))}"

        forms = [
            *(f"{x} {operator} {y}" for operator in "++--**&|^"),
            f"{x} << {amount}",
            f"{x} >> {amount}",
            f"{x} >> {amount}",
            f"{x} & {self.pick(*CONSTANTS)}u",
            f"{self.pick('-', '~', '!')}{x}",
            f"{x} {self.pick('<', '<=', '==', '!=')} {y}",
            f"{x} {self.pick('<', '==')} {y} ? {z} : {self.expression(inner, 0)}",
            f"{self.pick('least', 'most', 'quotient', 'rest', 'carry', 'borrow', 'distance')}_{inner}({x}, {y})",
            f"{self.pick('least', 'most', 'quotient', 'rest')}_{inner}({x}, {y})",
            f"{x} {self.pick('/', '%')} {self.pick(3, 7, 10, 16, 1000)}",
            f"(u64)({x} & 0xffffff) * (u64)({y} & {self.pick(0xFF, 0xFFFF, 0xFFFFFF)}) + {z}",
            f"(u32)(u8)({x} >> {byte % bits}) << {place} | ((u32){y} & {~(0xFF << place) & 0xFFFFFFFF}u)",
            f"(u32)(u16){x} | (u32){y} << 16",
            f"least_{inner}(most_{inner}({x}, {self.pick(-128, 0, 3)}), {self.pick(127, 255, 1000)})",
            f"saturated_{self.pick('sum', 'difference')}_{inner}({x}, {y})",
            f"{dot}({x}, {y}) + {z}",
            f"{product()} + ({product()} {self.pick(*'++-^')} {z})",
            f"(i32)((float){self.part(x)} * 1.5f)",
            f"({self.part(x)} << {place}) {self.pick(*'||+^')} ({self.part(y)} << {byte}) | {self.part(z)}",
            f"(u64)({vector}{x} {self.pick(*'+-*&|^<')} {vector}{y})",
            f"(u64)({vector}{x} {self.pick('>>', '<<', '/', '|')} {self.pick(1, 4, 7)})",
            f"(u64)({vector}{x} | {vector}((u64){y} | {self.pick(0xFFFF, 2**32 - 1, 2**64 - 2**32)}ul))",
            f"ROTATE_{self.pick('LEFT', 'RIGHT')}({x}, {amount})",
            f"__builtin_{self.pick('bswap16', 'bswap32', 'bswap64', 'popcount', 'popcountl')}({x})",
            f"__builtin_{self.pick('clz', 'ctz', 'clzl', 'ctzl')}({x} | 64)",
            f"((unsigned __int128)(u64){x} * (u64){y} + (u64){z}) >> {self.pick(32, 64)}",
        ]
        return f"({type_})({self.pick(*forms)})"

    def statement(self, records, depth=2):
        target, type_ = self.pick(*self.written)
        kind = self.pick("assign", "assign", "table", "call", *(["if", "for"] if depth else []))
        calls = [(name, x, y) for name, takes, gives in self.functions for x, y in itertools.product(records, records)
                 if (records[x], records[y]) == (takes, gives)]  # fmt: skip
        if kind == "call" and calls:
            name, argument, result = self.pick(*calls)
            return f"{result} = {name}({argument}, {self.expression('u64', 1)});"
        if kind == "table":
            return f"table[{self.expression('u32', 1)} % 5] += {self.expression('u32', 2)};"
        if kind in ("if", "for"):
            first, second = (self.statement(records, depth - 1) for _ in range(2))
            if kind == "if":
                return f"if ({self.expression(type_, 2)} & 1) {{ {first} }} else {{ {second} }}"
            i, leave = f"i{depth}", f"if ({self.expression(type_, 1)} & 4) {self.pick('break', 'continue')};"
            return (
                f"for (u32 {i} = 0, n = {self.expression('u32', 1)} & 3; {i} < n; {i}++) {{ {first} {leave} {second} }}"
            )
        return f"{target} {self.pick('=', '+=', '^=')} {self.expression(type_)};"

    def body(self, numbers, given, own, statements):
        """`given` and `own` map variables to records; the function sets up its own."""
        self.read = [(name, "u64") for name in numbers]
        self.read += [(name + path, type_) for name, record in given.items() for path, type_ in record.read]
        lines = [f"u32 table[5] = {{{', '.join(self.expression('u32', 0) for _ in range(5))}}};"]
        for name, record in own.items():
            lines += [f"{record.name} {name};"]
            lines += [f"{name}{path} = {self.expression(type_, 1)};" for path, type_ in record.written]
        self.read += [(name + path, type_) for name, record in own.items() for path, type_ in record.read]
        self.read += [(f"table[{numbers[0]} % 5]", "u32")]
        self.written = [(name + path, type_) for name, each in (given | own).items() for path, type_ in each.written]
        return lines + [self.statement(given | own) for _ in range(statements)]

    def text(self):
        for add in (self.add_union, self.add_struct, self.pick(self.add_union, self.add_struct)):
            add()
        for _ in range(2):
            name, takes, gives = self.new_name("function"), self.pick(*self.records), self.pick(*self.records)
            self.lines.append(f"{self.pick('FUNCTION', 'NOT_INLINED')} {gives.name} {name}({takes.name} p, u64 a) {{")
            self.lines += [*self.body("a", {"p": takes}, {"r": gives}, 2), "return r; }"]
            self.functions.append((name, takes, gives))
        own = {f"v{i}": record for i, record in enumerate(self.records)}
        self.lines += [f"CASE({self.name}) {{", *self.body("abc", {}, own, 5), "u64 hash = 0;"]
        for name, takes, gives in self.functions:
            self.lines.append(f"v{self.records.index(gives)} = {name}(v{self.records.index(takes)}, hash ^ b);")
            self.lines += [f"hash = hash * 1000003 + (u64){path};" for path, _ in self.read]
        return "\n".join([*self.lines, "return hash; }\n"])


def _helpers(type_):
    bits, start = int(type_[1:]), f"FUNCTION {type_}"
    undefined = f"y == 0 || (x == ({type_})1 << {bits - 1} && y == ({type_})-1)"
    bodies = {
        "least": "return x < y ? x : y;",
        "most": "return x > y ? x : y;",
        "distance": "return x > y ? x - y : y - x;",
        "quotient": f"return {undefined} ? x : x / y;",
        "rest": f"return {undefined} ? x : x % y;",
        "carry": "return __builtin_add_overflow(x, y, &x);",
        "borrow": "return __builtin_sub_overflow(x, y, &x);",
        "saturated_sum": "return __builtin_add_overflow(x, y, &x) ? -1 : x;",
        "saturated_difference": "return x > y ? x - y : 0;",
    }
    products = " + ".join(f"({type_})(x >> {place}) * ({type_})(y >> {place})" for place in (0, 8, 16, 24))
    return (
        f"typedef {type_} Vector_{type_} __attribute__((vector_size(8)));\n"
        f"FUNCTION i32 dot_{type_}(u32 x, u32 y) {{ return {products}; }}\n"
    ) + "".join(f"{start} {name}_{type_}({type_} x, {type_} y) {{ {body} }}\n" for name, body in bodies.items())


def programs(seeds):
    return HEADER + "".join(map(_helpers, TYPES)) + "".join(Program(seed).text() for seed in seeds)
