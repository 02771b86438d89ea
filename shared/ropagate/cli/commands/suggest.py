import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import click

from ropagate.artifacts.decode import decode_text
from ropagate.artifacts.load import load_artifacts
from ropagate.cli.files.inputs import policy_option, target_argument, with_others
from ropagate.cli.files.others import Given, others_options
from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.cli.files.target import artifact_folder, read_artifact_files, read_file
from ropagate.cli.files.writing import write_whole
from ropagate.cli.output import format_option, note, print_json, print_text
from ropagate.errors import UnusableInput
from ropagate.privacy.categories import categories_of
from ropagate.privacy.category_names import find_category
from ropagate.privacy.marks.suggest import Suggestion, survey
from ropagate.privacy.policy.bundle import POLICY_NAME, read_bundle
from ropagate.privacy.policy.editing import with_marks
from ropagate.privacy.spelling import did_you_mean
from ropagate.reports.escape import one_line
from ropagate.reports.findings import folded
from ropagate.reports.suggest import pattern_of, reach_of, suggest_json, suggest_text, written_text
from ropagate.review.build import Build

_ANSWERS = "y: mark it. n: not personal, so never ask again. s: skip it. q: save and stop. Or type another category."
_WORDS = {"yes": "y", "no": "n", "skip": "s", "quit": "q"}


@click.command()
@target_argument
@policy_option
@others_options
@click.option("--write", is_flag=True, help="Ask about each column, and add the answers to the policy.")
@click.option("--yes", is_flag=True, help="With --write: add every suggested mark without asking.")
@format_option()
def command(
    target: Path, policy: Path | None, others: tuple[Path, ...], write: bool, yes: bool, output_format: str
) -> None:
    """List unmarked columns that look personal, and mark them.

    Each is listed once, where its values start, and those that reach most tables come first.
    """
    if yes and not write:
        raise click.UsageError("--yes goes with --write.")
    folder = artifact_folder(target)
    policy = policy or find_policy(folder)
    rules = read_bundle(read_policy_files(policy))
    artifacts = load_artifacts(read_artifact_files(folder))
    project, dbt_version = artifacts.project, artifacts.manifest.dbt_version
    [build] = with_others([Given(target, Build(project, rules))], others)
    coverage = survey(project, build.rules)
    written: dict[str, object] = {}
    if write and coverage.suggestions:
        path = _policy_to_write(policy, folder)
        marks, dismissed = _answers(coverage.suggestions, None if yes else categories_of(rules.policy))
        if marks or dismissed:
            write_whole(path, _edited(path, marks, dismissed))
        written = {"written": {"file": str(path), "columns": marks, "not_personal": dismissed}}
        text = written_text(str(path), len(marks), len(dismissed))
    else:
        text = suggest_text(project, coverage, dbt_version)
    if output_format == "json":
        print_json(suggest_json(project, coverage, dbt_version) | written)
        return
    print_text(text)
    for line in folded(coverage.findings):
        note(f"Note: {one_line(line)}")


def _policy_to_write(policy: Path | None, folder: Path) -> Path:
    """A new one goes beside dbt_project.yml, since `dbt clean` empties the folder of the artifacts."""
    if policy is None:
        project_folder = folder.resolve().parent
        return (project_folder if (project_folder / "dbt_project.yml").exists() else folder) / POLICY_NAME
    path = (find_policy(policy, look_up=False) or policy / POLICY_NAME) if policy.is_dir() else policy
    if path.suffix == ".gz":
        raise UnusableInput(f"{path} is packed, so marks cannot be added to it.", "Unpack it, and try again.")
    # Better refused now than after the last answer.
    _edited(path, {"a.trial": ["email"]}, ["another.trial"])
    return path


def _edited(path: Path, marks: dict[str, list[str]], dismissed: list[str]) -> bytes:
    data = read_file(path) if path.exists() else b""
    return with_marks(decode_text(data, str(path)) if data else "", str(path), marks, dismissed).encode()


def _answers(
    suggestions: Sequence[Suggestion], categories: Collection[str] | None
) -> tuple[dict[str, list[str]], list[str]]:
    """The patterns to mark and to dismiss. Without categories to choose from, nothing is asked."""
    marks: dict[str, list[str]] = defaultdict(list)
    dismissed: list[str] = []
    if categories:
        note(_ANSWERS)
    for number, each in enumerate(suggestions, 1):
        pattern = pattern_of(each)
        if pattern in dismissed:
            continue
        answer = _ask(each, f"{number}/{len(suggestions)}", categories) if categories else "y"
        if answer == "q":
            break
        # A dismissal would also lift the column's other marks.
        if answer == "n" and not each.marked and pattern not in marks:
            dismissed.append(pattern)
        elif answer not in ("n", "s") and (chosen := each.category if answer == "y" else answer) not in marks[pattern]:
            marks[pattern].append(chosen)
    return dict(marks), dismissed


def _ask(suggestion: Suggestion, progress: str, categories: Collection[str]) -> str:
    note(one_line(f"({progress}) {suggestion.table}.{suggestion.column}: reaches {reach_of(suggestion)}"))
    while True:
        click.echo(f"  Mark it as {suggestion.category}? [Y/n/s/q] ", nl=False, err=True)
        if not (line := sys.stdin.readline()):
            raise UnusableInput(
                "The input ended before the last answer, so nothing was written.",
                "Run this in a terminal, or pass --yes to add every suggested mark.",
            )
        typed = line.strip().lower() or "y"
        if (answer := _WORDS.get(typed, typed)) in _WORDS.values() or answer in categories:
            return answer
        if category := find_category(typed):
            return category
        note(f"  That is no answer and no category.{did_you_mean(typed, categories)} {_ANSWERS}")
