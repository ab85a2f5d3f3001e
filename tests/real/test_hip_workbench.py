"""`babs test` and debugging on the real `hip` profile."""


def test_the_hip_profile_passes_its_tests(built, real):
    report = real.json("-C", built, "test", "hip", "--emulate")
    assert {(each["recipe"], each["result"]) for each in report["tests"]} == {
        (name, "passed") for name in ("hip", "rocPRIM", "rocRAND")
    }
