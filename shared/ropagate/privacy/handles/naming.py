"""What the names of tables and columns say about whose a row is."""

import re
from enum import IntEnum
from functools import lru_cache

from ropagate.privacy.spelling import words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They turn up in other people's rows, so their key counts only where the row names nobody else.
STAFF = _set("employee staff worker driver seller teacher host")
PEOPLE = STAFF | _set("""
    applicant author buyer candidate client contact customer donor guest individual lead learner member passenger
    patient person player prospect shopper student subscriber user visitor
""")
# A row that stands for one of these is shared, whoever it names.
SHARED = _set("""
    branch brand business campaign channel clinic company course deal department facility family group household
    location office opportunity org organisation organization product project region school shop site store supplier
    team tenant vendor venue warehouse workspace
""")
# With an identifier, and no owner of its own, one of these is a person.
ACCOUNTS = _set("account identity login profile")
# Tables named for a person and one of these go on describing that person.
DETAILS = _set("account credential detail email identifier identity info login phone pii profile")

_OTHERS = _set("""
    admin adviser advisor affiliate agent ambassador approver assignee assigned assistant bcc beneficiary boss by
    carer cashier cc child coach colleague courier creator dependant dependent doctor editor emergency father friend
    gift gp guarantor guardian handler inviter kin manager mentor moderator mother nurse operator parent partner picker
    prescriber referee referer referral referrer rep representative reports salesperson sponsor spouse supervisor
    support tutor witness
""")
# What they write is theirs, on whoever's post or thread it stands.
_WRITERS = _set("author commenter follower liker poster replier sender voter writer")
_ACTORS = _WRITERS | _set("""
    attendee caller cardholder from holder participant payer purchaser recipient reporter requester respondent
    submitter to
""")
_DOING = re.compile(r"(placed|ordered|bought|purchased|booked|submitted|requested|written|posted)_by")
_KEY_WORDS = _set("id key uuid guid uid pk fk sk no nr num number ref code")
_VALUE_WORDS = _set("""
    account addr address anonymous bank card cell cookie device e email iban ip licence license mail mobile msisdn
    national passport phone plate security social ssn tax tel telephone username
""")
_PLAIN_WORDS = _set("""
    1 2 alt alternate alternative attribute billing business c canonical clean cleaned contact context current custom
    field former hash hashed home last login lower main md5 new norm normalised normalized old original personal
    preferred previous primary private profile properties property raw secondary sha sha1 sha256 signup traits
    value verified work
""")
_TABLE_AFFIXES = _set("base data dim fct history int raw seed snapshot src stg tbl tmp")
_TENANT = re.compile(r"(?:^|_)(?:tenant|source_(?:relation|system|schema|database))(?:_[a-z]+)?$")
_MAYBE_TENANTS = _set(
    "account company instance merchant org organisation organization portal shop site store workspace"
)
_VERSION_WORDS = _set("""
    at batch date datetime day ds dt end hour month quarter revision start synced time timestamp ts updated valid
    version week year
""")


class Standing(IntEnum):
    """How strongly a column's name claims the row, strongest first."""

    PLAIN = 0  # customer_id, email
    ACTOR = 1  # sender_id
    STAFF = 2  # employee_id
    UNKNOWN = 3
    OTHER = 4  # manager_id


def _singular(word: str) -> str:
    if word == "people":
        return "person"
    return re.sub(r"(?<=ss|ch|sh)es$|(?<![su])s$", "", re.sub(r"ies$", "y", word)) or word


@lru_cache(maxsize=4096)
def entity_of(table: str) -> tuple[str, ...]:
    """`raw_order_items` holds ("order", "item")."""
    telling = [word for word in words(table) if word not in _TABLE_AFFIXES] or list(words(table)) or [table]
    return tuple(map(_singular, telling))


@lru_cache(maxsize=1 << 14)
def key_stem(column: str) -> tuple[str, ...] | None:
    """What a name says it is the key of: nothing for a bare `id`, and None if it is not named like a key."""
    parts = words(column)
    if len(parts) == 1 and parts[0].endswith("id") and parts[0][:-2] in PEOPLE | {"order", "account"}:
        return (parts[0][:-2],)
    if parts in (("code",), ("key",), ("number",), ("ref",)):  # Alone, these are as often shared by many rows.
        return None
    return tuple(map(_singular, parts[:-1])) if parts and parts[-1] in _KEY_WORDS else None


def names_a_tenant(column: str) -> bool:
    return bool(_TENANT.search("_".join(words(column))))


def may_name_a_tenant(column: str) -> bool:
    return "_".join(key_stem(column) or ()) in _MAYBE_TENANTS


def names_a_version(column: str, data_type: str) -> bool:
    """It tells apart the rows of one key over time."""
    return bool(re.search("date|time", data_type, re.IGNORECASE)) or not _VERSION_WORDS.isdisjoint(words(column))


def names_a_value(column: str) -> bool:
    return not _VALUE_WORDS.isdisjoint(words(column))


def names_a_writer(column: str) -> bool:
    return not _WRITERS.isdisjoint(words(column))


def names_a_hash(column: str) -> bool:
    return bool(re.search(r"(?:^|_)(?:hash|hashed|md5|sha_?\d*|digest|encrypted)(?:_|$)", "_".join(words(column))))


def standing_of(column: str, table: tuple[str, ...], target: tuple[str, ...] = ()) -> Standing:
    """`table` and `target` are entities: of the column's table, and of the one whose key it holds."""
    parts = key_stem(column) or words(column)
    said = {part for part in parts if _singular(part) not in table} - _KEY_WORDS - _VALUE_WORDS - _PLAIN_WORDS
    if _DOING.match(column.lower()):
        return Standing.ACTOR
    # A CRM keeps its salespeople in a table of "owners".
    if said & _OTHERS or ("owner" in said and "owner" in target):
        return Standing.OTHER
    if said & STAFF:
        return Standing.STAFF
    said = {word for word in said if not any(len(word) > 2 and each.startswith(word) for each in (*target, *table))}
    if said <= PEOPLE:
        return Standing.PLAIN
    return Standing.ACTOR if said <= _ACTORS | PEOPLE else Standing.UNKNOWN
