"""Projects of 500 models that read each other's tables: all read the first, and each reads the three before it."""

import json
import time
from functools import partial
from itertools import cycle

from tests.benchmarks import service
from tests.benchmarks.projects import MODELS_PER_COPY, write_project
from tests.projects import DbtProject
from tests.service.driver import Driver

MODELS = 500
_LINKS = MODELS % MODELS_PER_COPY


def name_of(number):
    return f"team{number:02}"


def write_member(folder, number, edit=None):
    """Ten of its models copy a table of another project, the first the one that a pull request there edits."""
    write_project(folder, MODELS - _LINKS, edit)
    manifest = json.loads((folder / "manifest.json").read_bytes())
    tables = [node for node in manifest["nodes"].values() if node["name"].endswith(("0__user", "1__user", "2__user"))]
    tables = [node for node in tables if node["name"].startswith("stg_") and node["relation_name"]]
    above = sorted({0, *range(max(number - 3, 0), number)})
    links = DbtProject(schema=f"{name_of(number)}_links")
    for place, other, table in zip(range(_LINKS), cycle(above), cycle(tables), strict=False):
        # The first project has nobody to read, and copies its own tables.
        schema = f"{name_of(other)}_{table['schema']}"
        relation = {"database": table["database"], "schema": schema, "identifier": table["alias"]}
        relation["relation_name"] = ".".join(f'"{part}"' for part in relation.values())
        links.source(f"read{place}", {}, catalog=False, **relation).model(
            f"copy{place}", f"select * from {{read{place}}}"
        )
    more = json.loads(links.files()["manifest.json"])
    schemas = {node["schema"] for section in ("nodes", "sources") for node in manifest[section].values()}
    for name, artifact in (
        ("manifest.json", manifest),
        ("catalog.json", json.loads((folder / "catalog.json").read_bytes())),
    ):
        artifact = json.loads(_in_own_schemas(json.dumps(artifact), schemas, name_of(number)))
        for section in ("nodes", "sources") if name == "manifest.json" else ():
            artifact[section] |= more[section]
        (folder / name).write_text(json.dumps(artifact))
    return folder


def _in_own_schemas(text, schemas, project):
    for schema in schemas:
        for form in ('"schema": "{}"', '.\\"{}\\".', "warehouse.{}."):
            text = text.replace(form.format(schema), form.format(f"{project}_{schema}"))
    return text


def upload_all(stack, folders):
    """`folders` are by number. The projects have followed each other when it returns."""
    for number, folder in folders.items():
        Driver(stack, name_of(number)).main(service.files_in(folder))
    stack.drain()


def seconds_of_answers(stack):
    """CPU time of the API, with the emulator's."""
    office = Driver(stack)

    def overview():
        cursor = ""
        while cursor is not None:
            cursor = office.get("/api/overview", cursor=cursor)["next_cursor"]

    def scripts():
        assert office.post("/api/subject-scripts", kind="access", by=["email=a@example.org"]).status in (200, 303)

    def fetch(path, **query):
        assert office.fetch(path, **query).status in (200, 303)

    answers = {
        "The overview, all pages": overview,
        "The overview again": overview,
        "The record": partial(fetch, "/api/record", flows="false"),
        "Where a category is": partial(fetch, "/api/where", category="email"),
        "The map": partial(fetch, "/api/map"),
        "A person's scripts": scripts,
    }
    for name, ask in answers.items():
        started = time.process_time()
        ask()
        yield name, f"{time.process_time() - started:.1f} s"


def require_links(stack, projects):
    """Projects that read nothing of each other would measure nothing."""
    readers = {each["name"] for each in _recipients(stack)}
    if missing := {f"the project {name_of(number)}" for number in range(1, projects)} - readers:
        raise SystemExit(f"The first project's data does not reach {min(missing)}.")


def _recipients(stack):
    found = Driver(stack, name_of(0)).get("where", category="email")
    return (each for table in found["tables"] for each in table["recipients"])
