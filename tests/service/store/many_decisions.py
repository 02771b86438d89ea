"""A project with a long past, and the four steps whose cost must not grow with it."""

import hashlib
from datetime import UTC, datetime

from ropagate.review.decisions import DecidedChange, Decision
from ropagate.service.store import archive, files
from ropagate.service.store.commit import transact
from ropagate.service.store.decision_record import DecisionRecord


def past_decision(number, size=10):
    changes = [
        DecidedChange(
            fingerprint=hashlib.sha256(f"{number} {column}".encode()).hexdigest(),
            summary=f"table_{number}.column_{column} now holds e-mail addresses, as they are, from raw.people.email.",
            flows=(f"model.shop.table_{number % 2000}|column_{column}|source.shop.raw.people|email|email",),
        )
        for column in range(size)
    ]
    signed = {"reviewer": "officer@example.com", "reason": "Needed.", "decided_at": datetime(2025, 1, 1, tzinfo=UTC)}
    decision = Decision(id=f"{number:016}", outcome="approved", changes=changes, **signed)
    return DecisionRecord(
        review_id=f"past{number}", decision=decision, landed={each.fingerprint: "0" for each in changes}
    )


def add_decisions(ports, project, count, size=10):
    transact(ports, project, lambda step: step.decisions.add_all(past_decision(each, size) for each in range(count)))


def steps_on(driver, pull):
    """Each starts with empty caches, as on a new Lambda."""
    steps = {
        "A decision": lambda: driver.approve(pull),
        "A verdict": lambda: driver.status(pull),
        "A comment": lambda: driver.act(pull, "comments", text="Noted."),
        "A revocation": lambda: driver.revoke(pull),
    }
    for name, step in steps.items():
        files._fetch.cache_clear()
        archive._shared_state.cache_clear()
        yield name, step
