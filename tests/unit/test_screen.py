import sys

import pytest

from rocmbuild.display import screen

HEADING, ROW = ["instructions", "occupancy", "kernel"], ["576", "16/16", "fill(int*)"]


@pytest.mark.parametrize(
    "columns, expected",
    [(80, "576           16/16      fill(int*)"), (30, "instructions: 576, occupancy: 16/16, kernel: fill(int*)")],
)
def test_a_table_that_is_too_wide_for_the_terminal_becomes_paragraphs(capsys, monkeypatch, columns, expected):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(screen, "fitted", lambda text, file: text)
    screen.table(HEADING, [ROW])
    assert capsys.readouterr().out.splitlines()[-1] == expected
