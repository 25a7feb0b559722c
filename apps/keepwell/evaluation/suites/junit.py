"""A report as JUnit XML."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from keepwell.evaluation.suites.reports import UNSTAGED, Outcome, Report

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_junit(report: Report) -> str:
    root = Element("testsuites", _totals("keepwell", report.cases))
    for stage in report.stages:
        cases = [one for one in report.cases if (one.stage or UNSTAGED) == stage]
        suite = SubElement(root, "testsuite", _totals(stage, cases))
        for one in cases:
            case = SubElement(suite, "testcase", classname=one.suite, name=one.name, time=f"{one.seconds:.3f}")
            if one.faults:
                failure = SubElement(case, "error" if one.status == "error" else "failure", message=one.faults[0].cause)
                failure.text = "\n".join(line for fault in one.faults for line in (fault.cause, *fault.got))
    indent(root)
    return _NOT_XML.sub("\ufffd", tostring(root, "unicode")) + "\n"


def _totals(name: str, cases: list[Outcome]) -> dict[str, str]:
    statuses = [one.status for one in cases]
    counts = {"tests": len(cases), "failures": statuses.count("failed"), "errors": statuses.count("error")}
    seconds = sum(one.seconds for one in cases)
    return {"name": name, **{what: str(count) for what, count in counts.items()}, "time": f"{seconds:.3f}"}
