"""What each function does with its arguments. One that is not named here computes its result from all of them.

A name is sqlglot's class or the warehouse's own, in lower case and without underscores.
"""

import re
from enum import Enum, auto
from functools import lru_cache


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Role(Enum):
    CONVERT = auto()  # a cast by another name, if it has one argument
    PICK_ANY = auto()  # hands on one of its arguments
    PICK_FIRST = auto()  # hands on its first argument, or some of it; the others decide
    SHIFT = auto()  # lag and lead
    CHOOSE = auto()  # conditions and their results
    COLLECT = auto()  # makes an array of its first argument
    ARRAY = auto()  # makes an array of all its arguments
    ELEMENT = auto()  # takes from an array
    SUBSCRIPT = auto()  # takes from an array, a map or a struct
    JSON_PATH = auto()
    STRUCT = auto()
    OBJECT = auto()  # keys and values in turn
    MAP = auto()  # all keys, then all values
    KEYS = auto()
    VALUES = auto()
    ENTRIES = auto()
    INSERT = auto()  # adds fields to a struct
    PICK_KEYS = auto()  # drops some of an object's members
    MERGE = auto()
    FROM_ENTRIES = auto()
    FROM_JSON = auto()
    ZIP = auto()
    PACK = auto()  # keeps its arguments whole, but not apart
    SPLIT = auto()
    MAP_ELEMENTS = auto()
    FILTER_ELEMENTS = auto()
    STATISTIC = auto()
    DIGEST = auto()
    DECRYPT = auto()
    DICTIONARY = auto()  # reads a column of another table
    IDENTIFIER = auto()
    LET = auto()
    TYPE = auto()  # tells its argument's type, and nothing of its value
    SQL = auto()  # runs the query in a string


_PICKING_AGGREGATES = """
    min max anyvalue any anylast anyheavy arbitrary first last argmax argmin argmaxnull argminnull maxby minby mode
    median quantile quantiledisc quantilecont quantileexact medianexact approxquantile percentile percentilecont
    percentiledisc percentileapprox approxpercentile reservoirquantile arrayconcatagg arrayunionagg grouparrayarray
    singlevalueornull
"""
_COLLECTING_AGGREGATES = """
    arrayagg arrayuniqueagg list collectlist collectset grouparray groupuniqarray grouparraysample grouparraysorted
    grouparraylast jsonarrayagg jsonagg jsonbagg jsongrouparray setagg approxquantiles quantiles topk
"""
_MAPPING_AGGREGATES = "objectagg jsonbobjectagg jsonobjectagg jsongroupobject mapagg multimapagg"
_PACKING_AGGREGATES = (
    "groupconcat listagg stringagg xmlagg histogram histogramexact approxtopk approxmostfrequent mapunion"
)
_STATISTICS = """
    count countif countbig sum fsum sumkahan kahansum trysum avg favg tryavg mean avgweighted weightedavg geomean
    geometricmean product stddev stddevpop stddevsamp std stdev stdevp variance variancepop var varp varpop varsamp
    corr covarpop covarsamp skewness skew skewpop skewsamp kurtosis kurtosispop kurtpop kurtsamp entropy mad sem
    approxdistinct approxcountdistinct uniq uniqexact uniqcombined uniqcombined64 uniqhll12 uniqtheta hll
    regravgx regravgy regrcount regrintercept regrr2 regrslope regrsxx regrsxy regrsyy
"""

_NAMES = {
    Role.CONVERT: """
        try tochar tovarchar tovariant toobject tostring tonullable tolowcardinality assumenotnull materialize
        string laxstring asvarchar aschar asobject asarray tonumber todouble toboolean tsordstodate safefunc
        netfunc jsonformat parsejson tojson tojsonb tojsonstring rowtojson arraytojson jsonparse jsonserialize
        tryparsejson tovariantobject stripnullvalue jsonstripnulls jsonbstripnulls
    """,
    Role.PICK_ANY: """
        coalesce ifnull nvl isnull greatest least greatestignorenulls leastignorenulls arrayconcat arraycat listconcat
        arrayunion mapcat mapconcat
    """,
    Role.PICK_FIRST: f"""{_PICKING_AGGREGATES}
        firstvalue lastvalue nthvalue nullif connectbyroot sortarray arraysort listsort listreversesort arraydistinct
        listdistinct arrayslice listslice slice subarray arrayreverse listreverse arraycompact shuffle
        arrayreversesort
    """,
    Role.SHIFT: "lag lead laginframe leadinframe neighbor",
    Role.CHOOSE: "case if iff iif nvl2 decodecase multiif choose elt",
    Role.COLLECT: _COLLECTING_AGGREGATES,
    Role.ARRAY: """
        array arrayconstruct arrayconstructcompact listvalue listpack jsonarray jsonbuildarray jsonbbuildarray
    """,
    Role.ELEMENT: """
        explode explodeouter unnest arrayjoin arrayfirst arraylast listfirst listlast arraymin arraymax listmin listmax
        flatten arrayflatten jsonarrayelements jsonbarrayelements jsonarrayelementstext jsonbarrayelementstext
    """,
    Role.SUBSCRIPT: "getextract get getignorecase structextract elementat listextract listelement arrayextract "
    "arrayelement tupleelement mapextractvalue",
    Role.JSON_PATH: """
        jsonextract jsonextractscalar jsonbextract jsonbextractscalar jsonextractarray jsonvaluearray jsonvalue
        jsonquery jsonextractpath jsonextractpathtext jsonbextractpath jsonbextractpathtext jsonextractstring
        jsonextractraw getjsonobject getpath variantget tryvariantget jsonbpathqueryfirst jsonbpathqueryarray
    """,
    Role.STRUCT: "struct row tuple structpack starmap",
    Role.OBJECT: """
        jsonobject jsonbuildobject jsonbbuildobject object objectconstruct objectconstructkeepnull namedstruct
    """,
    Role.MAP: f"{_MAPPING_AGGREGATES} map varmap mapfromarrays",
    Role.KEYS: "mapkeys objectkeys jsonkeys jsonobjectkeys jsonbobjectkeys",
    Role.VALUES: "mapvalues",
    Role.ENTRIES: "mapentries",
    Role.INSERT: "structinsert structupdate objectinsert",
    Role.PICK_KEYS: "objectdelete objectpick mapdelete mappick jsonremove",
    Role.MERGE: "structconcat",
    Role.FROM_ENTRIES: "mapfromentries",
    Role.FROM_JSON: "fromjson",
    Role.ZIP: "arrayszip arrayzip listzip zip",
    Role.PACK: f"""{_PACKING_AGGREGATES}
        arraytostring arraystringconcat sysconnectbypath arrayappend arrayprepend listappend listprepend arraypushback
        arraypushfront xmlelement xmlforest xmlconcat tocsv toxml hstore jsoneach jsonbeach
        jsoneachtext jsonbeachtext jsonbpretty mapextract toarray accuratecast xmlparse xmlserialize
    """,
    Role.SPLIT: "split stringtoarray regexpsplit regexpextractall generatearray generateseries generatedatearray",
    Role.MAP_ELEMENTS: "transform listtransform arraytransform listapply arrayapply apply arraymap zipwith",
    Role.FILTER_ELEMENTS: "arrayfilter listfilter filter",
    Role.STATISTIC: _STATISTICS,
    Role.DIGEST: """
        md5 md5digest md5hex md5binary md5number md5numberlower md5numberupper md5numberlower64 md5numberupper64 md4
        halfmd5 sha sha1 sha1digest sha1hex sha1binary sha2 sha2digest sha2hex sha2binary sha224 sha256 sha384 sha512
        sha512256 funcsha1 hash hashagg hashbytes standardhash farmfingerprint farmfingerprint64 fnvhash checksum
        binarychecksum checksumagg crc32 crc64 digest hmac hmacmd5 hmacsha1 hmacsha256 hmacsha512 crypt hashtext
        hashtextextended blake3 keccak256 ripemd160 murmur3 murmur332hash encrypt encryptraw encryptiv aesencrypt
        aesencryptmysql pgpsymencrypt pgpsymencryptbytea pgppubencrypt deterministicencrypt encryptbykey
        encryptbypassphrase encryptbycert encryptbyasymkey uuidgeneratev3 uuidgeneratev5 urlhash
        dlpdeterministicencrypt pgppubencryptbytea crc32c crc32ieee hashbpchar hashbytea
    """,
    Role.DECRYPT: """
        decrypt decryptraw trydecrypt trydecryptraw decryptiv aesdecrypt tryaesdecrypt aesdecryptmysql pgpsymdecrypt
        pgpsymdecryptbytea pgppubdecrypt decryptstring decryptbytes deterministicdecryptstring
        deterministicdecryptbytes decryptbykey decryptbypassphrase decryptbycert decryptbyasymkey
        dlpdeterministicdecrypt pgppubdecryptbytea decryptbykeyautocert decryptbykeyautoasymkey
    """,
    Role.IDENTIFIER: "dynamicidentifier identifier",
    Role.LET: "with",
    Role.TYPE: "pgtypeof totypename",
    Role.SQL: "querytoxml querytoxmlandxmlschema",
}
ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}

_FAMILIES = (
    (
        re.compile(r"(city|sip|xx|farm|metro|murmur|java|hive|wy|int|gccmurmur|kafkamurmur|spooky)hash\w*|xxh3"),
        Role.DIGEST,
    ),
    (re.compile(r"to(u?int|float)\d+(ornull|orzero)?"), Role.CONVERT),
    (re.compile(r"(dict|join)get\w*|tabletoxml"), Role.DICTIONARY),
)

AGGREGATES = words(
    f"{_PICKING_AGGREGATES} {_COLLECTING_AGGREGATES} {_MAPPING_AGGREGATES} {_PACKING_AGGREGATES} {_STATISTICS}"
)

SORTING = words(
    """
    min max greatest least sortarray arraysort arrayreversesort listsort listreversesort arraymin arraymax listmin
    listmax grouparraysorted
    """
)

UNIQUE_VALUES = words(
    "uuid uuidstring genrandomuuid generateuuid generateuuidv4 newid uuidgeneratev4 monotonicallyincreasingid"
)

# The parser does not know these, but none can undo a digest. Any other function that it does not know may.
HASH_COMPANIONS = words(
    """
    base64encode bin bintohex concat conv convert encode format fromhex fromutf8 hex hexencode
    left len lower lowerutf8 ltrim mod nvl printf reinterpretasuint64 right rtrim strtol substr substring tobase32
    tobase64 tobase64url tobinary tochar tohex toutf8 touuid trim tryhexdecodebinary unhex upper upperutf8
    """
)

# In a select list, these make a row for each of their results.
ROW_MAKERS = words(
    """
    explode explodeouter unnest arrayjoin explodinggenerateseries generatesubscripts regexpsplittotable stringtotable
    regexpmatches jsonbpathquery jsonarrayelements jsonbarrayelements jsonarrayelementstext jsonbarrayelementstext
    """
)

# A function of the same name in any other schema is somebody's own, and may do anything.
BUILT_IN_SCHEMAS = words(
    """
    aead builtin crypto extensions hll_count keys main net pg_catalog pgcrypto public safe sys system
    """
)

# Postgres lets t.f stand for f(t).
ROW_FUNCTIONS = words(
    """
    array_agg concat hstore json_agg json_build_array jsonb_agg jsonb_build_array quote_literal row_to_json to_json
    to_jsonb
    """
)

# The methods of SQL Server's xml, spatial and hierarchy types.
METHODS = re.compile(r"value|query|nodes|exist|tostring|st[a-z]+|get(ancestor|level|descendant)|isdescendantof")

_DATE_PARTS = words(
    """
    century day dayofweek dayofyear dd decade dow doy epoch hh hour isoweek isoyear microsecond millisecond minute
    mm month nanosecond quarter second week weekday year yy yyyy
    """
)
DATE_PARTS = _DATE_PARTS | {f"{part}s" for part in _DATE_PARTS}

PSEUDO_COLUMNS = words(
    """
    _file _file_name _metadata _part _partition_id _partitiondate _partitiontime _path _table _table_suffix all auto
    connect_by_iscycle connect_by_isleaf ctid current_catalog current_database current_date current_role
    current_schema current_time current_timestamp current_user current_user_id default level localtime
    localtimestamp nextval oid rowid rownum session_user sysdate system_user systimestamp tableoid user xmax xmin
    """
)


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role | None:
    return ROLES.get(name) or next((role for family, role in _FAMILIES if family.fullmatch(name)), None)
