"""Tests' outcomes as JUnit XML, which CI servers read."""

import re
from pathlib import Path
from xml.etree import ElementTree

from rocmbuild.execute.tester import CaseResult
from rocmbuild.host.process import tail
from rocmbuild.records import require_replaceable, starts_with, write_whole

_START = b"""<?xml version='1.0' encoding='utf-8'?>\n<testsuite name="babs\""""
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def require_junit_file(path: Path) -> None:
    require_replaceable(path, lambda path: starts_with(path, _START))


def write_junit(path: Path, outcomes: list[CaseResult]) -> None:
    results = [outcome.result for outcome in outcomes]
    counts = {"tests": len(results), "failures": results.count("failed"), "skipped": results.count("skipped")}
    suite = ElementTree.Element("testsuite", {"name": "babs", **{key: str(count) for key, count in counts.items()}})
    for outcome in outcomes:
        name = outcome.test + (f" [{outcome.target}, {outcome.gpu}]" if outcome.gpu else "")
        case = ElementTree.SubElement(suite, "testcase", classname=outcome.recipe, name=name, time=str(outcome.seconds))
        if outcome.result != "passed":
            tag = "failure" if outcome.result == "failed" else "skipped"
            detail = ElementTree.SubElement(case, tag, message=_NOT_IN_XML.sub("", outcome.message))
            detail.text = _NOT_IN_XML.sub("", tail(outcome.log).decode(errors="replace")) if outcome.log else ""
    ElementTree.indent(suite)
    write_whole(path, ElementTree.tostring(suite, "utf-8", xml_declaration=True))
