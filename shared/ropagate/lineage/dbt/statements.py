"""Says what one statement beside a model's query does. Only what is listed here is understood."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ropagate.lineage.dbt.jinja_names import names_in, with_names_only
from ropagate.lineage.dbt.raw_code import without_comments
from ropagate.lineage.dbt.stand_ins import STAND_IN, shown
from ropagate.lineage.sql.expression.functions import role_of

_NAME = r"[\w$.-]+"
_STRING_OR_END = re.compile(r"""('(?:[^']|'')*'|\$\$.*?\$\$)|;""", re.DOTALL)
_NOT_A_TABLE = re.compile(r"\bextract\s*\(\s*\w+\s+from\b|\bdistinct\s+from\b")
_READS = re.compile(r"\b(?:from|join)\b|\btable\s+[\w$.-]+\s*\)?$|\bsome_code\b")
_TUNING = (
    r"add (?:constraint \w+ )?(?:primary key|foreign key|unique|check)\b|drop (?:constraint|primary key)|cluster by"
    r"|(?:alter|modify) (?:compound |auto )?(?:sortkey|distkey|diststyle)|(?:set|modify) comment|set tblproperties"
    r"|set options\s*\(\s*(?:description|labels|friendly_name)\s*=[^=]*$|add search optimization"
    r"|(?:resume|suspend) recluster"
    r"|(?:alter|modify)(?: column)? \w+ (?:comment|(?:set|drop) not null|set statistics)|replica identity|set \("
)
_HARMLESS = re.compile(
    r"(?:analy[sz]e|vacuum|optimize|checkpoint|begin(?: transaction)?$|commit|rollback|end$|start transaction|use"
    r"|comment|refresh|msck|reindex|cluster|lock|show|desc|describe|install|load \w+$|reset|update statistics|pragma"
    r"|drop (?:temp\w* )?(?:table|view|index|schema|function|macro)|create (?:\w+ ){0,3}index"
    r"|create (?:schema|statistics|sequence|extension)(?!.*\bclone\b)|alter (?:session|warehouse|index))\b"
    r"|set (?:local |session )?(?!variable\b)[\w.]+\s*(?:=|to\b| on$| off$)[^(]*$"
    rf"|alter table (?:if exists )?{_NAME} (?:{_TUNING})"
    rf"|create (?:or replace )?(?:\w+ )?table (?:if not exists )?{_NAME}\s*\((?!.*\b(?:select|like|as)\b)"
)
_WITHOUT_READING = re.compile(r"(?:insert|select|values)\b")
_TEMPORARY_FUNCTION = re.compile(r"create (?:or replace )?temp(?:orary)? function (\w+)")
_GRANT = re.compile(r"grant (.+?) on (.+?) to (.+?)(?: with grant option)?$")
_OWNER = re.compile(rf"alter (?:table|view) ({_NAME}) owner to (.+)")
_ALL_TABLES = re.compile(rf"\b(?:schema|database|catalog) ({_NAME})")
_PROTECTING = re.compile(
    rf"(?:delete from|delete|truncate table|truncate) ({_NAME})|(?:revoke|deny) .+? on (?:table |view )?({_NAME})"
    rf"|alter (?:\w+ ){{1,2}}?(?:if exists )?({_NAME}) (?:(?:(?:alter|modify)(?: column)? \w+ )?(?:set|add) "
    r"(?:masking policy|mask\b|masked with|row access policy|row filter|tags?\b|secure)|(?:enable|force) row level"
    r"|drop column|delete where|modify ttl)"
    rf"|(?:create (?:or replace )?(?:row access )?|attach \w+ )policy \w+ on ({_NAME})"
    rf"|security label .*? on column ({_NAME})\."
)
_UPDATE = re.compile(rf"update ({_NAME})(?: (?:as )?\w+)? set (.*?)( where .*)?$")
_ASSIGNMENT = re.compile(r"(?:^|,)\s*(?:\w+\.)?(\w+)\s*=")
_MAY_REVEAL = re.compile(r"decrypt|reveal|unmask|detokeni|\w\.\w+\s*\(")
_WRITTEN = re.compile(
    r"\b(?:into|update|overwrite(?: table)?|merge(?! into)|copy(?! into)"
    r"|(?:create|alter) [\w ]*?(?:table|view)(?: if (?:not )?exists)?"
    rf"|rename to|swap with) (?!set\b|table\b)({_NAME})"
)


class Does(Enum):
    NOTHING = auto()
    GRANTS = auto()
    # It masks, scrubs, deletes or revokes. Adding one is harmless, and removing one is not.
    PROTECTS = auto()
    UNKNOWN = auto()


class Statement(NamedTuple):
    does: Does
    # In lower case, on one line, and without quotes around names.
    text: str
    # The tables that it acts on. For a grant on a whole schema, that schema and `.*`.
    tables: tuple[str, ...] = ()
    grantees: tuple[str, ...] = ()
    column: str = ""


def statements_in(sql: str) -> Iterator[Statement]:
    sql = _STRING_OR_END.sub(lambda found: found[1] or "\0", without_comments(sql))
    for part in sql.split("\0"):
        if text := " ".join(part.lower().translate(str.maketrans("", "", '"`[]')).split()):
            yield from _judged(text, _NOT_A_TABLE.sub(" ", _STRING_OR_END.sub("''", text)))


def reads_tables(sql: str) -> bool:
    return bool(_READS.search(_NOT_A_TABLE.sub(" ", sql.lower())))


def _judged(text: str, bare: str) -> Iterator[Statement]:
    # Some warehouses put a grantee in a string.
    if grant := _GRANT.match(text.replace("'", "")):
        yield _grant(text, *grant.groups())
    elif owner := _OWNER.match(bare):
        yield _grant(text, "ownership", *owner.groups())
    elif protecting := _PROTECTING.match(bare):
        yield Statement(Does.PROTECTS, text, tuple(filter(None, protecting.groups())))
    elif (update := _UPDATE.match(text)) and (scrubs := _scrubs(*update.groups(""))):
        yield from scrubs
    elif _is_harmless(text, bare):
        yield Statement(Does.NOTHING, text)
    else:
        # T-SQL updates a table by the alias that its FROM gives it.
        aliased = (
            re.findall(rf"\b(?:from|join) ({_NAME})", bare) if bare.startswith("update") and " from " in bare else []
        )
        written = _WRITTEN.findall(bare)
        yield Statement(Does.UNKNOWN, text, (*written, *(name for name in aliased if _is_aliased(name, written, bare))))


def _is_aliased(table: str, aliases: list[str], bare: str) -> bool:
    return any(re.search(rf"{re.escape(table)} (?:as )?{re.escape(alias)}\b", bare) for alias in aliases)


def _is_harmless(text: str, bare: str) -> bool:
    if function := _TEMPORARY_FUNCTION.match(bare):
        # One that is named like a digest would pass for one.
        return role_of(function[1].replace("_", "")) is None and not _READS.search(text.partition(" as ")[2])
    if _WITHOUT_READING.match(bare):
        return not _READS.search(bare) and not (bare.startswith("select") and "(" in bare and "." in bare)
    return bool(_HARMLESS.match(bare)) and "some_code" not in bare


def _grant(text: str, privileges: str, target: str, grantees: str) -> Statement:
    if {*re.split(r"\s*,\s*", privileges)} <= {"usage", "create", "connect", "monitor", "use schema", "use catalog"}:
        return Statement(Does.NOTHING, text)
    whole = _ALL_TABLES.search(target)
    tables = [f"{whole[1]}.*"] if whole else [name.split()[-1] for name in target.split(",") if name.strip()]
    names = [_grantee(name) for name in grantees.split(",") if name.strip()]
    return Statement(Does.GRANTS, text, tuple(tables), tuple(names))


def _grantee(name: str) -> str:
    *kind, last = name.split()
    return f"{'share ' * ('share' in kind)}{shown(last)}"


def _scrubs(table: str, assignments: str, condition: str) -> list[Statement]:
    """`set email = md5(email)` and `set done = true`, as against `set note = email`. Empty if it may do more."""
    bare = _STRING_OR_END.sub("''", assignments)
    _, *parts = _ASSIGNMENT.split(bare)
    values = dict(zip(parts[::2], parts[1::2], strict=True))
    copies = any(names_in(with_names_only(STAND_IN.sub("0", value))) - {column} for column, value in values.items())
    if copies or _READS.search(bare) or _MAY_REVEAL.search(bare):
        return []
    return [
        Statement(Does.PROTECTS, f"{value.strip()}{condition}", (table,), (), name) for name, value in values.items()
    ]
