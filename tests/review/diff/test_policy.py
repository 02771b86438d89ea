import pytest

from ropagate.digest import digest
from ropagate.privacy.policy.file import read_policy
from ropagate.review.diff.policy import loosenings

CEILING = "categories: {email: {max_retention_days: 30}}"
PATTERN = 'marks: {columns: {"*_email": email}}'


def keys(before, after):
    return [loosening.key for loosening in loosenings(read_policy(before.encode()), read_policy(after.encode()))]


@pytest.mark.parametrize(
    ("strict", "loose", "key"),
    [
        ("", "gate: warn", ("gate_mode", "warn")),
        ("", "gate: {decision_days: 2 years}", ("decision_days", 730)),
        (CEILING, CEILING.replace("30", "31"), ("ceiling", "email", 31)),
        (CEILING, "", ("ceiling", "email", None)),
        ("categories: {diet: {article: 9}}", "", ("article", "diet", None)),
        ("", "categories: {email: {identifier: false}}", ("identifier", "email")),
        ("", "adequacy: {add: India}", ("adequate", "IN")),
        ("adequacy: {remove: US}", "", ("adequate", "US")),
        (PATTERN, "", ("pattern", "*_email", "email")),
        (PATTERN.replace(": email", ": pii"), "", ("pattern", "*_email", "unspecified")),
        (PATTERN, PATTERN.replace(": email", ": pii"), ("pattern", "*_email", "email")),
        ("", "marks: {not_personal: phone}", ("not_personal", "phone")),
        ("", 'marks: {columns: {"people.*": none}}', ("not_personal", "people.*")),
    ],
)
def test_loosening_is_found_and_tightening_is_not(strict, loose, key):
    assert [digest(each) for each in keys(strict, loose)] == [digest(key)]
    assert keys(loose, strict) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PATTERN, 'marks: {columns: {"*_EMAIL": [E-Mail]}}'),
        (CEILING, "categories: {email_address: {max_retention_days: 30 days}}"),
        ("marks: {columns: {people.email: email}}", "marks: {not_personal: stores.phone}"),
        ("activities: {a: {select: a, retention_days: 1}}", "controller: Example Ltd"),
    ],
)
def test_respelling_and_what_the_flows_show_are_not_loosenings(before, after):
    assert keys(before, after) == []
