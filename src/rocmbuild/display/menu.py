"""The menu of GPUs. Ready-made check lists take every space as a tick, so a name like "RX 6700 XT" cannot be typed."""

import re

from prompt_toolkit import Application
from prompt_toolkit.data_structures import Point
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window

from rocmbuild.gpu.names import product_key
from rocmbuild.gpu.targets import known_targets, target_warnings

_HELP = "Type a name to filter. Arrows move, space ticks, enter accepts."


class TargetMenu:
    def __init__(self, ticked: list[str], detected: list[str]) -> None:
        self._ticked, self._detected = set(ticked), detected
        self._typed = ""
        self._has_ticked = True  # since the last letter was typed
        self._rows = _matching("")
        self._at = list(self._rows).index(ticked[0]) if ticked else 0

    def ask(self) -> set[str]:
        keys = KeyBindings()
        keys.add("<any>")(self._on_key)
        keys.add("c-c")(lambda event: event.app.exit(exception=KeyboardInterrupt))
        keys.add("enter")(self._on_enter)
        keys.add("up")(lambda event: self._move(-1))
        keys.add("down")(lambda event: self._move(1))
        keys.add("backspace")(lambda event: self._filter(self._typed[:-1]))
        rows = FormattedTextControl(self._lines, get_cursor_position=lambda: Point(0, self._at))
        heading = Window(FormattedTextControl(self._heading), wrap_lines=True, dont_extend_height=True)
        windows = [heading, Window(rows, always_hide_cursor=True)]
        Application[None](Layout(HSplit(windows), windows[1]), key_bindings=keys, erase_when_done=True).run()
        return self._ticked

    def _on_key(self, event: KeyPressEvent) -> None:
        key = event.data
        # Before a model's number has been typed, a space is part of the name.
        if key == " " and (self._has_ticked or self._at or re.search(r"\d{2}", self._typed)):
            self._ticked ^= self._current()
            self._has_ticked = True
            self._typed += " " if self._typed else ""  # the name may go on
        elif key.isprintable():
            starts_another_name = self._has_ticked and not _matching(self._typed + key)
            self._filter(key if starts_another_name else self._typed + key)

    def _on_enter(self, event: KeyPressEvent) -> None:
        if not (self._has_ticked and self._ticked):
            self._ticked |= self._current() if self._typed or self._at else set()
        if self._ticked and self._rows:
            event.app.exit()

    def _filter(self, typed: str) -> None:
        self._typed, self._rows, self._at, self._has_ticked = typed, _matching(typed), 0, not typed

    def _move(self, step: int) -> None:
        self._at = (self._at + step) % max(1, len(self._rows))

    def _current(self) -> set[str]:
        return set(list(self._rows)[self._at : self._at + 1])

    def _heading(self) -> StyleAndTextTuples:
        ticked = f"Ticked: {', '.join(sorted(self._ticked))}. " if self._ticked and self._typed else ""
        hint = "No GPU has that name." if not self._rows else f"{ticked}Enter accepts." if ticked else _HELP
        warnings = "".join(f"\n{warning}" for warning in target_warnings(self._ticked | self._current()))
        return [("bold", "Build for which GPUs? "), ("", f"{self._typed}\n"), ("italic", hint), ("bold", warnings)]

    def _lines(self) -> StyleAndTextTuples:
        return [("reverse" if index == self._at else "", self._line(name)) for index, name in enumerate(self._rows)]

    def _line(self, name: str) -> str:
        target = known_targets()[name]
        box = "[x]" if name in self._ticked else "[ ]"
        detected = "(detected) " if name in self._detected else ""
        unreliable = " (unreliable)" if target.warning else ""
        return f"{box} {name:8} {target.family:9}{detected}{self._rows[name]}{unreliable}\n"


def _matching(typed: str) -> dict[str, str]:
    """Maps each matching target to the products to show. A target with an exact match comes first."""
    key = product_key(typed)
    rows, exact = {}, {}
    for name, target in known_targets().items():
        fitting = [each for each in target.all_products if key in product_key(each) or typed.lower() in each.lower()]
        if key and fitting:
            rows[name] = ", ".join(fitting)
        elif key in name or key in product_key(target.family):
            rows[name] = target.products
        if key in map(product_key, fitting):
            exact[name] = rows[name]
    return exact | rows
