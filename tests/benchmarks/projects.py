"""Large projects: numbered copies of a real package of 98 models, or of a generated one of that size."""

import json
import re

from tests.projects import CORPUS, DbtProject

MODELS_PER_COPY = 98
IS_REAL = (CORPUS / "zendesk").is_dir()

# The word that every id, name and table of one copy holds.
_WORD = "zendesk"
_SECTIONS = ("nodes", "sources", "macros", "parent_map", "child_map")
_PERSONAL = re.compile(r"(?:^|_)(email|name|phone)$")


def write_project(folder, models, edit=None):
    """With `edit`, a number, it is a pull request in which one staging model gains a column of e-mail addresses."""
    artifacts = _one_copy()
    _mark(artifacts["manifest.json"])
    for artifact in artifacts.values():
        _multiply(artifact, models // MODELS_PER_COPY)
    if edit is not None:
        _add_column(artifacts["manifest.json"], f"contact_{edit}")
    folder.mkdir(parents=True, exist_ok=True)
    for name, artifact in artifacts.items():
        (folder / name).write_text(json.dumps(artifact))
    return folder


def _one_copy():
    if IS_REAL:
        return {name: json.loads((CORPUS / _WORD / name).read_bytes()) for name in ("manifest.json", "catalog.json")}
    return {name: json.loads(data) for name, data in _generated().files().items()}


def _mark(manifest):
    for source in manifest["sources"].values():
        for name, column in source["columns"].items():
            if personal := _PERSONAL.search(name):
                column["meta"] = {"gdpr_category": personal[1]}


def _multiply(artifact, copies):
    for section in filter(None, map(artifact.get, _SECTIONS)):
        template = json.dumps({uid: section.pop(uid) for uid in list(section) if _WORD in uid})
        for copy in range(copies):
            section |= json.loads(template.replace(_WORD, f"{_WORD}{copy}"))


def _add_column(manifest, name):
    model = next(node for node in manifest["nodes"].values() if node["name"] == f"stg_{_WORD}0__user")
    for key in ("raw_code", "compiled_code"):
        model[key] = f"select *, email as {name} from ({model[key]}\n) as earlier"


def _generated():
    """Fourteen sources, each under a staging model and six layers of joins, windows and sums."""
    project = DbtProject("postgres")
    subjects = ["user", *(f"table{number}" for number in range(13))]
    others = [f"attribute{number}" for number in range(12)]
    columns = ["id", "email", "name", "phone", "amount", *others]
    layer = [f"stg_{_WORD}__{subject}" for subject in subjects]
    for subject, staging in zip(subjects, layer, strict=True):
        project.source(f"{_WORD}_{subject}", dict.fromkeys(columns))
        casts = ", ".join(f"cast({column} as text) as {column}" for column in columns)
        project.model(staging, f"with base as (select * from {{{_WORD}_{subject}}}) select {casts} from base")
    for depth in range(6):
        above, layer = layer, [f"{_WORD}__{subject}_{depth}" for subject in subjects]
        for name, left, right in zip(layer, above, above[1:] + above[:1], strict=True):
            project.model(name, _mart(left, right, others))
    for name in project.nodes:
        project.listed(name, columns)
    for unique_id, entry in project.catalog.items():
        entry["unique_id"] = unique_id  # dbt-colibri needs it
    return project


def _mart(left, right, others):
    cases = ", ".join(f"case when l.{each} = '' then 'none' else trim(l.{each}) end as {each}" for each in others)
    return f"""
        with ranked as (select *, row_number() over (partition by id order by amount desc) as place from {{{left}}}),
        totals as (select id, sum(amount) as amount, max(phone) as phone from {{{right}}} group by 1)
        select l.id, lower(l.email) as email, l.name, totals.phone, totals.amount, {cases}
        from ranked as l left join totals on l.id = totals.id where l.place = 1
    """
