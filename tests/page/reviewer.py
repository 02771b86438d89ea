"""A project whose models raise a question each, and what a reviewer does about them."""

import json

from tests.projects import PEOPLE, DbtProject

STATED = {"purpose": "Serve customers", "legal_basis": "contract", "retention_days": "6 years", "transfer": "none"}
MODELS = {"mailing": "email", "greeting": "full_name", "letters": "full_name, email", "care": "diagnosis"}
NO_HEALTH = {"no-health": {"categories": ["article_9"], "select": ["care"], "reason": "Board decision"}}


def office(*models, rules=None, **activities):
    """Each model has an activity of its name. `activities` change what one states."""
    common = {"data_subjects": ["customers"], "article_9_condition": "health_care", **STATED}
    selects = {"collection": "source:raw", **{name: name for name in MODELS}}
    stated = {name: {"select": [select], **common, **activities.get(name, {})} for name, select in selects.items()}
    declared = {name: {key: value for key, value in each.items() if value} for name, each in stated.items()}
    project = DbtProject().source("people", PEOPLE).model("scores", "select score from {people}")
    for name in models:
        project.model(name, f"select {MODELS[name]} from {{people}}", folder=name)
    return project.policy(json.dumps({"activities": declared, **({"rules": rules} if rules else {})}))


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def question(main, model):
    return main.locator(".question").filter(has=main.page.locator(".story", has_text=model))


def fingerprints(review, model):
    return [view["change"]["fingerprint"] for view in review["changes"] if view["change"]["table"] == model]


def outcomes(review):
    return {(view["change"]["table"], view["status"]) for view in review["changes"]}
