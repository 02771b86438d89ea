import re

import click
import pytest

from ropagate.artifacts import limits
from ropagate.aws.api.entry import MAX_REQUEST_BYTES
from ropagate.cli.main import COMMANDS, main
from ropagate.lineage.sql.parse.parsing import DEEPEST_NESTING
from ropagate.privacy import settings
from ropagate.privacy.policy import yaml_reader
from ropagate.privacy.policy.model import Activity, Policy
from ropagate.privacy.policy.rule import Rule
from ropagate.review.changes import ChangeKind
from ropagate.service import marker
from ropagate.service.messages import Message, MessageType
from tests.docs.manual import PAGES, ROOT, prose, shell_lines, spans, text_of

FLAG = r"(?<![\w-])--[a-z][\w-]*"
# Where prose names one of dbt without its command.
FLAGS_OF_OTHER_TOOLS = {"--empty"}


def flags_of(command):
    inner = command.commands.values() if isinstance(command, click.Group) else ()
    return {"--help"}.union(*(each.opts for each in command.params), *map(flags_of, inner))


def command_named(name):
    return main.get_command(click.Context(main), name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_command_takes_the_flags_that_it_is_shown_with(page):
    for line in [*shell_lines(page), *spans(page)]:
        if shown := re.match(r"(?:\S*/)?ropagate ([a-z][a-z-]*)([^#|]*)", line):
            assert shown[1] in COMMANDS, line
            assert set(re.findall(FLAG, shown[2])) <= flags_of(command_named(shown[1])), line


@pytest.mark.parametrize("page", [page for page in PAGES if page != "docs/performance.md"])
def test_every_flag_named_alone_is_some_commands(page):
    """The page on performance also names the benchmark's own flags."""
    known = FLAGS_OF_OTHER_TOOLS.union(*(flags_of(command_named(name)) for name in COMMANDS))
    assert {flag for span in spans(page) if span.startswith("--") for flag in re.findall(FLAG, span)} <= known


@pytest.mark.parametrize("page", PAGES)
def test_every_make_target_exists(page):
    named = {shown[1] for line in [*shell_lines(page), *spans(page)] if (shown := re.match(r"make ([\w-]+)", line))}
    assert named <= set(re.findall(r"^([\w-]+):", text_of("Makefile"), re.MULTILINE))


@pytest.mark.parametrize("page", PAGES)
def test_every_relative_link_leads_to_a_file_and_heading(page):
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        file = (ROOT / page).parent / name if name else ROOT / page
        assert file.exists(), link
        assert not anchor or anchor in anchors(file), link


def test_every_path_in_the_architecture_exists():
    paths = [span for span in spans("docs/architecture.md") if re.fullmatch(r"[\w/]+(/|\.py|\.md)", span)]
    homes = (ROOT, ROOT / "shared/ropagate")
    assert len(paths) > 40
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []


@pytest.mark.parametrize(
    ("page", "codes"),
    [
        ("docs/gate.md", list(ChangeKind)),
        ("docs/policy.md", [*Policy.model_fields, *Activity.model_fields, *Rule.model_fields]),
        ("docs/messages.md", [*MessageType, *Message.model_fields]),
    ],
)
def test_the_page_names_every_code_and_key(page, codes):
    assert [code for code in codes if code not in spans(page)] == []


@pytest.mark.parametrize(
    ("title", "keys"),
    [
        ("Followed", settings.TRACED),
        ("Placing", settings.PLACING),
        ("Protecting", settings.PROTECTING),
        ("Harmless", settings.HARMLESS),
    ],
)
def test_the_lists_of_settings_are_those_of_the_code(title, keys):
    listed = re.search(rf"\*\*{title}\.\*\*(.*?)`\.\n", text_of("docs/gate.md"), re.DOTALL)[1]
    assert set(re.findall(r"`(\w+)", listed)) == keys


def test_every_page_is_in_the_readme():
    assert [page for page in PAGES[1:] if f"({page})" not in text_of("README.md")] == []


@pytest.mark.parametrize(
    ("row", "limit"),
    [
        ("A file,", f"{limits.MAX_FILE_BYTES // limits.MEGABYTE:,} MB"),
        ("one folder", f"{limits.MAX_FOLDER_BYTES // limits.MEGABYTE:,} MB"),
        ("JSON values", f"{limits.MAX_JSON_VALUES:,}"),
        ("Nesting", f"{limits.MAX_NESTING} levels"),
        ("Nodes", f"{limits.MAX_NODES:,}"),
        ("The policy", f"{yaml_reader.MAX_CHARACTERS:,} characters"),
        ("aliases", f"{yaml_reader.MAX_VALUES:,} values in {yaml_reader.MAX_DEPTH} levels"),
        ("marker", f"{marker.MAX_MARKER_BYTES // 1024} KB"),
        ("bucket", f"{marker.MAX_FILES} files"),
        ("body", f"{MAX_REQUEST_BYTES // 1024} KB"),
        ("nests", f"{DEEPEST_NESTING} levels"),
    ],
)
def test_the_stated_limits_are_those_of_the_code(row, limit):
    assert re.search(f"{row}.* {limit} ", text_of("docs/limits.md"))
