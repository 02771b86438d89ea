import re

import click
import pytest

from ropagate.artifacts import limits
from ropagate.aws.api.entry import MAX_REQUEST_BYTES
from ropagate.cli.main import COMMANDS, main
from ropagate.lineage.sql.parse.parsing import DEEPEST_NESTING
from ropagate.privacy.policy import yaml_reader
from ropagate.service import marker
from tests.docs.manual import PAGES, ROOT, prose, shell_lines, text_of

FLAG = r"(?<![\w-])--[a-z][\w-]*"
# Where prose names one of dbt without its command.
FLAGS_OF_OTHER_TOOLS = {"--empty"}


def spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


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


def test_every_command_is_in_the_manual_and_every_page_in_the_readme():
    manual = "".join(map(text_of, PAGES))
    assert [name for name in COMMANDS if f"ropagate {name}" not in manual] == []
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
