"""The word for each code. The terminal and the reports read these tables, and the review page is served them.

Words are written as they stand inside a sentence. tests/test_labels.py fails when a code has none.
"""

from ropagate.text import counted


class Labels(dict[str, str]):
    def __missing__(self, code: str) -> str:
        return spaced(code)


def spaced(code: str) -> str:
    return code.replace("_", " ")


def period(days: int) -> str:
    """In the unit that it was most likely written in. 30 and 60 are more often meant as days."""
    months = round(days * 12 / 365)
    if months < 3 or months * 365 // 12 != days:
        return counted(days, "day")
    return counted(months, "month") if months % 12 else counted(months // 12, "year")


# Personal data

FORMS = Labels(
    assumed="assumed",
    raw="raw",
    derived="derived",
    pseudonymised="pseudonymised",
    aggregated="aggregated",
    shaped="implied",
)

# Each follows the name of the data: "e-mail addresses, in the clear".
FORM_PHRASES = Labels(
    assumed="by a route that could not be traced",
    raw="in the clear",
    derived="as a derived value",
    pseudonymised="in pseudonymised form",
    aggregated="in aggregated form",
    shaped="implied by its rows",
)

FORM_MEANINGS = Labels(
    assumed="Could not be traced, so it is taken to be there in the clear.",
    raw="In the clear: the value as it was collected.",
    derived="Worked out from the value, or a part of it. Still personal data.",
    pseudonymised="Hashed or encrypted. Still personal data, not anonymous.",
    aggregated="Counted or summed over groups of people. Small groups can still identify someone.",
    shaped="No column shows it, but the rows were picked, matched, grouped or ordered by it.",
)

BLIND_SPOTS = Labels(
    unparsable_sql="Its code could not be read.",
    too_large="Its code is too large to follow.",
    unsupported_sql="Part of its code cannot be followed.",
    python_model="It is written in Python, which is not followed.",
    unknown_table="It reads a table that the project does not describe.",
    uncompiled="Its code was not part of this build.",
    hook="It runs extra statements that may copy data elsewhere.",
    unseen_code="It has code or settings whose effect this build does not show.",
    other_project="It belongs to another dbt project, whose marks are not known here.",
)

GLOSSARY = Labels(
    category="A kind of personal data, such as e-mail addresses or health data.",
    flow="Personal data from one marked column arriving in one column, or implied by a table's rows.",
    obligations="The legal basis, purpose, retention and transfer on which a flow rests.",
    exposure="A report or application that reads tables of the warehouse.",
    blind_spot="Code that could not be followed. It is taken to pass on all the personal data that it reads.",
    question="The changes that come from one cause, and are decided together.",
    gate="The check that stops the engineers' pull request until its questions are answered.",
    default_branch="The version of the project that is live.",
    baseline="The last version of the default branch in which no change waited for a decision.",
)

# The warehouse

# By materialisation, or else by the kind of node.
TABLE_KINDS = Labels(
    source="source table",
    seed="file in the project (seed)",
    snapshot="history table (snapshot)",
    stored_failures="rows that failed a test",
    test="rows that failed a test",
    incremental="table that is added to (incremental)",
    view="view (stores nothing)",
    ephemeral="step in a query (stores nothing)",
    semantic_layer="part of the semantic layer (stores nothing)",
    model="table",
    other_project="another dbt project's table",
)

STORAGE = Labels(
    none="stores nothing",
    rebuilt="replaced by each run",
    kept="outlives a run",
    permanent="outlives a full refresh",
    exported="written outside the warehouse",
)

# Why a copy stays when a person is erased at the source.
LASTING_COPIES = Labels(
    snapshot="a snapshot keeps every earlier version of a row",
    incremental="an incremental table keeps old rows until a full refresh",
    stored_failures="a test's failing rows stay until that test runs again",
    left_behind="its model was renamed or deleted, or moved, and dbt drops nothing",
    seed="a seed is loaded again from its file",
    kept="its materialisation may keep old rows",
    exported="its rows are written to files outside the warehouse",
    refilled="it is rebuilt from a table that keeps its rows",
)

RECIPIENT_KINDS = Labels(
    exposure="exposure",
    grantee="warehouse role",
    party="inside the organisation",
    outside="outside the organisation",
)

NODE_STATES = Labels(
    built="built",
    built_empty="built empty",
    cloned="cloned from another environment",
    reused="reused from an earlier run",
    partial="partly built",
    no_op="nothing to run",
    passed="passed",
    warned="warned",
    failed="failed",
    errored="errored",
    skipped="skipped",
    not_run="not run",
    unknown="unknown",
)

# The law

OBLIGATIONS = Labels(
    legal_basis="legal basis",
    purpose="purpose",
    retention_days="retention",
    retention_criterion="retention criterion",
    longer_retention_reason="justification for keeping it longer",
    transfer="transfer",
    article_9_condition="Article 9 condition",
    authorising_law="authorising law",
    balancing_test="balancing test",
)

# Each follows "from".
STATED_BY = Labels(
    decision="a reviewer",
    column="the column",
    activity="the activity",
    origin="the data's origin",
    category="the category's default",
)

LEGAL_BASES = Labels(
    consent="consent, Art. 6(1)(a)",
    contract="contract, Art. 6(1)(b)",
    legal_obligation="legal obligation, Art. 6(1)(c)",
    vital_interests="vital interests, Art. 6(1)(d)",
    public_task="public task, Art. 6(1)(e)",
    legitimate_interests="legitimate interests, Art. 6(1)(f)",
)

ARTICLE_9_CONDITIONS = Labels(
    explicit_consent="explicit consent, Art. 9(2)(a)",
    employment_law="employment or social security law, Art. 9(2)(b)",
    vital_interests="vital interests, Art. 9(2)(c)",
    non_profit="not-for-profit body, Art. 9(2)(d)",
    made_public="made public by the person, Art. 9(2)(e)",
    legal_claims="legal claims, Art. 9(2)(f)",
    substantial_public_interest="substantial public interest, Art. 9(2)(g)",
    health_care="health or social care, Art. 9(2)(h)",
    public_health="public health, Art. 9(2)(i)",
    research="archiving, research or statistics, Art. 9(2)(j)",
)

# Each follows "under".
MECHANISMS = Labels(
    adequacy="an adequacy decision",
    data_privacy_framework="the EU-US Data Privacy Framework",
    standard_contractual_clauses="standard contractual clauses",
    binding_corporate_rules="binding corporate rules",
    code_of_conduct="a code of conduct",
    certification="a certification",
    article_49="an Article 49 derogation",
)

# Reviews

# Each is followed by the data that the change is about.
CHANGE_KINDS = Labels(
    flow_added="a new use of",
    flow_removed="an end to a use of",
    form_widened="a more revealing form of",
    form_narrowed="a less revealing form of",
    logic_changed="a new calculation from",
    renamed="a new name for a table or column with",
    mark_added="a column newly marked as holding",
    mark_removed="a column no longer marked as holding",
    claim_added="a claim that ends a flow of",
    shaping_added="people singled out by",
    condition_changed="a changed condition on",
    recipient_added="a new recipient of",
    recipient_removed="one recipient fewer of",
    storage_added="a new stored copy of",
    blind_spot="a blind spot that reads",
    obligation_changed="changed obligations for",
    obligation_filled="newly stated obligations for",
    policy_loosened="a looser policy for",
    unmarked_column="a new column that may hold",
    rule_broken="a forbidden use of",
    linked_added="a new table whose rows carry",
    reidentified="a hash that now gives away",
    filter_dropped="a dropped filter on a table with",
    moved="a new place for a table with",
    protection_removed="less protection for",
    existing="an existing use of",
    review_due="a regular review of",
)

ACTIONS = Labels(forbid="forbidden", review="needs review", notify="holds nobody up", record="recorded only")

# Worst first.
FLOW_STATUSES = Labels(rejected="rejected", pending="undecided", not_reviewed="not reviewed", approved="approved")

FLOW_STATUS_MEANINGS = Labels(
    rejected="A reviewer refused it, and it is in the project all the same.",
    pending="It is in the project, and waits for a reviewer's decision.",
    not_reviewed="It was there before reviews began, came from another project, or needed none. Nobody approved it.",
    approved="A named reviewer approved it.",
)

# Of a review, a question or a change.
REVIEW_STATUSES = Labels(
    pending="waiting",
    approved="approved",
    rejected="rejected",
    superseded="replaced",
    withdrawn="withdrawn",
    recorded="recorded only",
    forbidden="forbidden",
)

# What the gate says of a build.
BUILD_STATUSES = Labels(
    processing="still being checked",
    passed="passed",
    review_required="stopped until there is a decision",
    changes_rejected="stopped by a rejection",
    forbidden="stopped by a rule of the policy",
    rejected="the upload could not be used",
    failed="the upload could not be checked",
)

# The types of queue messages and audit entries.
EVENTS = Labels(
    {
        "review.requested": "review requested",
        "review.decided": "decided",
        "review.superseded": "replaced by a newer review",
        "review.withdrawn": "withdrawn: the engineers dropped the change",
        "review.commented": "comment",
        "review.revoked": "decision revoked",
        "review.overridden": "emergency override",
        "review.reminder": "reminder sent",
        "baseline.held": "a rejected or forbidden change is on the default branch",
        "baseline.moved": "baseline moved",
        "build.accepted": "build checked",
        "build.rejected": "upload could not be used",
        "build.unusable": "the default branch's upload could not be checked",
        "build.failed": "upload could not be checked",
        "links.followed": "followed a change in another project",
        "pack.exported": "auditor's pack made",
        "table.dropped": "a table left behind was dropped",
        "open_items.answered": "open item answered",
        "project.quiet": "no upload for two weeks",
    }
)
