"""Ends `upload --wait`: the report that `check` would print, and the verdict's exit code."""

import sys
from dataclasses import replace
from typing import NoReturn

from ropagate.cli.client.review_text import standing_sentences
from ropagate.cli.output import note, print_document, print_json, print_text
from ropagate.errors import ServiceUnavailable, UnusableInput
from ropagate.reports.check.markdown import check_markdown
from ropagate.reports.check.sarif import check_sarif
from ropagate.reports.check.verdict import CheckReport, check_json, check_text
from ropagate.reports.escape import markdown_text, one_line
from ropagate.service.marker import BuildKey
from ropagate.service.schemas.builds import BuildStatus, BuildView
from ropagate.service.wording import moment
from ropagate.text import counted

_BUILD_FIELDS = {"project", "scope", "build", "status", "review_id", "review_url", "is_baseline", "overrides", "error"}


def conclude(
    key: BuildKey, build: BuildView | None, output_format: str, prefix: str, *, needs_decision: bool
) -> NoReturn:
    if build is None or build.status is BuildStatus.PROCESSING:
        raise ServiceUnavailable(
            f"The service gave no verdict on build {key.build} in time.",
            "Run the command again, or allow more with --timeout. If it never comes, check the stack's alarms.",
        )
    if build.status in (BuildStatus.REJECTED, BuildStatus.FAILED):
        _fail(build, output_format)
    _print_report(build, output_format, prefix)
    if build.is_baseline and build.base:
        note("This build is the baseline.")
    if build.status is BuildStatus.REVIEW_REQUIRED and not build.review_id:
        note("A newer build of this branch had already come, so this one asks for no review.")
    elif build.status is BuildStatus.REVIEW_REQUIRED:
        note(f"A reviewer can read it with: ropagate reviews {build.review_id}")
        if needs_decision:
            raise ServiceUnavailable("Nobody decided in time.", "Run the command again once a reviewer has.")
    sys.exit(build.exit_code)


def _fail(build: BuildView, output_format: str) -> NoReturn:
    if output_format == "json":
        print_json(build.model_dump(mode="json", include=_BUILD_FIELDS))
    cause, remedy = (build.error.message, build.error.remedy) if build.error else ("", "See the service's logs.")
    if build.status is BuildStatus.REJECTED:
        raise UnusableInput(f"The service rejected build {build.build}. {cause}", remedy)
    raise ServiceUnavailable(f"The service could not finish build {build.build}. {cause}", remedy)


def _print_report(build: BuildView, output_format: str, prefix: str) -> None:
    notes = [*_overrides(build), *standing_sentences(build)[:3]]
    report = CheckReport(build.verdict(), build.warn_only, tuple(build.findings), build.review_url, _passed_as(build))
    if output_format == "json":
        print_json(check_json(report) | build.model_dump(mode="json", include={*_BUILD_FIELDS, "decisions"}))
    elif output_format == "sarif":
        print_json(check_sarif(replace(report, warn_only=build.exit_code == 0), prefix))
    elif output_format == "markdown":
        print_document("\n\n".join([check_markdown(report), *map(markdown_text, notes)]))
    else:
        print_text("\n".join([check_text(report), *map(one_line, notes)]))


def _passed_as(build: BuildView) -> str:
    if not build.base:
        return "this is the first baseline, so its flows are pre-existing and not reviewed"
    if build.overrides:
        return f"an emergency override lets {counted(len(build.verdict().pending), 'undecided change')} through"
    return ""


def _overrides(build: BuildView) -> list[str]:
    """Cut short, as the Markdown report leaves little of a comment's room."""
    return [
        f"Overridden by {each.actor} until {moment(each.expires_at)}, without approval: {each.reason[:300]}"
        for each in build.overrides[:3]
    ]
