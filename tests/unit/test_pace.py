"""The time left follows the pace."""

import pytest

from rocmbuild.display.pace import Pace


@pytest.mark.parametrize("slowdown", [0.5, 1, 3])
def test_halfway_the_estimate_is_near_the_truth(slowdown):
    pace = Pace()
    for name, seconds in {"stored": 5000, "first": 300, "second": 600, "third": 300}.items():
        pace.expect(name, seconds)
    pace.expect("stored", 0)
    pace.start("first", 0)
    assert pace.seconds_left({}, 1) == 1200
    pace.expect("first", 0)
    pace.start("second", 300 * slowdown)
    assert pace.seconds_left({"second": 0.5}, 600 * slowdown) == pytest.approx(600 * slowdown, rel=0.1)
