"""The gate's verdict as SARIF 2.1.0, for code scanning."""

from urllib.parse import quote

from ropagate import __version__
from ropagate.reports.check.verdict import CheckReport, Json, details
from ropagate.reports.escape import one_line
from ropagate.review.decisions import Judged

# Code scanning drops a result without a location, and what belongs to no node belongs to the policy.
_POLICY = "ropagate.yml"
_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def check_sarif(report: CheckReport, prefix: str = "") -> Json:
    """`prefix` leads from the repository's root to the dbt project, such as `analytics/`."""
    kinds = sorted({judged.change.kind for judged in report.verdict.changes})
    rules = [{"id": kind, "shortDescription": {"text": kind.replace("_", " ").capitalize()}} for kind in kinds]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [
            {
                "tool": {"driver": {"name": "ropagate", "version": __version__, "rules": rules}},
                "results": [_result(judged, report.warn_only, prefix) for judged in report.verdict.changes],
            }
        ],
    }


def _result(judged: Judged, warn_only: bool, prefix: str) -> Json:
    change = judged.change
    is_open = judged.is_pending or judged.is_rejected
    lines = [change.summary, *(f"{label}: {text}" for label, text in details(judged) if label != "File")]
    # In a SARIF message, square brackets make a link and braces a placeholder.
    text = "\n".join(map(one_line, lines)).translate(_ESCAPES)
    location = {
        "artifactLocation": {"uri": quote(prefix + (change.file or _POLICY).replace("\\", "/"))},
        "region": {"startLine": 1},
    }
    return {
        "ruleId": change.kind,
        "level": ("warning" if warn_only else "error") if is_open else "note",
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"ropagate/v1": change.fingerprint},
    }
