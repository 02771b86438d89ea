"""The gate's verdict as SARIF 2.1.0, for code scanning."""

from urllib.parse import quote

from ropagate import __version__
from ropagate.reports.check.verdict import Asked, CheckReport, Json, question_details
from ropagate.reports.escape import one_line

# Code scanning drops a result without a location, and what belongs to no node belongs to the policy.
_POLICY = "ropagate.yml"
_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def check_sarif(report: CheckReport, prefix: str = "") -> Json:
    """`prefix` leads from the repository's root to the dbt project, such as `analytics/`."""
    questions = [asked for _, members in report.sections for asked in members]
    kinds = sorted({asked.lead.change.kind for asked in questions})
    rules = [{"id": kind, "shortDescription": {"text": kind.replace("_", " ").capitalize()}} for kind in kinds]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [
            {
                "tool": {"driver": {"name": "ropagate", "version": __version__, "rules": rules}},
                "results": [_result(asked, report.warn_only, prefix) for asked in questions],
            }
        ],
    }


def _result(asked: Asked, warn_only: bool, prefix: str) -> Json:
    question, change = asked.question, asked.lead.change
    lines = [question.summary, *(f"{label}: {text}" for label, text in question_details(asked) if label != "File")]
    # In a SARIF message, square brackets make a link and braces a placeholder.
    text = "\n".join(map(one_line, lines)).translate(_ESCAPES)
    location = {
        "artifactLocation": {"uri": quote(prefix + (question.file or _POLICY).replace("\\", "/"))},
        "region": {"startLine": question.line},
    }
    return {
        "ruleId": change.kind,
        "level": ("warning" if warn_only else "error") if asked.is_open else "note",
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"ropagate/v1": change.fingerprint, "ropagate/question/v1": question.id},
    }
