import json
import random
from datetime import UTC, datetime
from itertools import permutations

import pytest

from ropagate.privacy.analyse import analyse
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.review.build import Build
from ropagate.review.deciding import decide
from ropagate.review.decisions import Outcome
from ropagate.review.flow_status import FlowStatuses
from ropagate.review.gate import compare
from ropagate.review.questions import questions_of
from ropagate.review.verdict import judge
from tests.projects import PEOPLE, DbtProject, ropagate

TERMS = "purpose: Sell, legal_basis: contract, retention_days: 30, transfer: none, article_9_condition: research"
POLICY = f"activities:\n  shop: {{select: ['*'], {TERMS}}}\n"
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def shop(policy=POLICY):
    columns = PEOPLE | {"opted_in": "consent"}
    return DbtProject().source("people", columns).source("old_people", columns).policy(policy)


def build(project):
    return Build(project.project(), read_bundle(project.files()))


def changes(base, head):
    return compare(build(base), build(head)).changes


def asked(base, head):
    return [each for each in questions_of(changes(base, head)) if each.action in ("review", "forbid")]


def approval(base, head, **options):
    pending = judge(changes(base, head), [], NOW).pending
    return decide(pending, Outcome.APPROVED, reviewer="dpo", reason="Agreed", now=NOW, **options)


def chain(project, first, length=4):
    project.model("m0", first)
    for number in range(1, length):
        project.model(f"m{number}", f"select * from {{m{number - 1}}}")
    return project.exposure("mailer", f"m{length - 1}")


def test_a_repointed_model_is_one_question_that_says_how_far_it_reaches():
    base, head = (chain(shop(), f"select email, full_name from {{{name}}}") for name in ("old_people", "people"))
    (question,) = asked(base, head)
    assert question.summary == (
        "m0 now reads raw.people in place of raw.old_people. That brings e-mail addresses and names in the clear "
        "to 4 tables, such as m0 and m1. It goes to mailer."
    )
    assert len(question.changes) == 8


def test_special_data_and_other_activities_are_asked_about_apart():
    policy = POLICY.replace("['*']", "[m0, m1]") + f"  ads: {{select: [m2, m3], {TERMS}}}\n"
    base, head = (chain(shop(policy), f"select {each} from {{people}}") for each in ("plan", "plan, email, diagnosis"))
    found = [(each.is_special, each.activities) for each in asked(base, head)]
    assert sorted(found) == [(False, ("ads",)), (False, ("shop",)), (True, ("ads",)), (True, ("shop",))]


@pytest.mark.parametrize(("column", "folder", "count"), [("email", "", 1), ("full_name", "", 2), ("email", "other", 2)])
def test_siblings_are_one_cause_if_they_do_the_same_thing_in_one_folder(column, folder, count):
    base = shop().model("a", "select plan from {people}").model("b", "select plan from {people}", folder=folder)
    head = shop().model("a", "select email from {people}").model("b", f"select {column} from {{people}}", folder=folder)
    assert len(asked(base, head)) == count


def test_a_question_points_at_the_edited_line():
    base, head = (shop().model("m", f"select\n  plan,\n  score{more}\nfrom {{people}}") for more in ("", ",\n  email"))
    assert [(each.file, each.line) for each in asked(base, head)] == [("models/m.sql", 4)]


@pytest.mark.parametrize(
    ("before", "after", "action"),
    [
        ("md5(email)", "md5(email || plan)", "record"),
        ("md5(email || '-' || plan)", "md5(score || '-' || email || '-' || plan)", "record"),
        ("rank() over (partition by email)", "rank() over (partition by plan, email order by score)", "record"),
        ("case when email = 'a' then 1 end", "case when plan = 'b' then 2 when email = 'a' then 1 end", "record"),
        ("trim(email)", "nullif(trim(email), '')", "record"),
        ("nullif(trim(email), 'withheld')", "trim(email)", "review"),
        ("left(email, 1)", "left(email, score)", "review"),
        ("left(email, 1) || plan", "left(email, 40) || plan || score", "review"),
        ("md5(email || 'pepper')", "md5(email || plan)", "review"),
        ("case when email = 'a' then 1 else 1 end", "case when email = 'a' then 2 else 1 end", "review"),
    ],
)
def test_only_what_is_done_to_the_personal_value_is_asked_about(before, after, action):
    base, head = (shop().model("m", f"select {each} x from {{people}}") for each in (before, after))
    assert [(each.kind, each.action) for each in changes(base, head)] == [("logic_changed", action)]


def mailing(columns="email, full_name", rest="where opted_in", materialized="table", exposed=True, readers=1):
    project = shop().model("mailing", f"select {columns} from {{people}} {rest}", config={"materialized": materialized})
    for number in range(readers):
        project.model(f"reader_{number}", "select * from {mailing}")
    return project.exposure("mailer", "mailing") if exposed else project


@pytest.mark.parametrize(
    ("later", "passes"),
    [
        ({}, True),
        ({"columns": "email"}, True),
        ({"columns": "md5(email) email, full_name"}, True),
        ({"rest": "where opted_in and plan = 'gold'"}, True),
        ({"materialized": "view"}, True),
        ({"exposed": False}, True),
        ({"readers": 0}, True),
        ({"rest": ""}, False),
        ({"rest": "where not opted_in"}, False),
        ({"rest": "where opted_in or true"}, False),
        ({"rest": "where opted_in union all select email, full_name from {people}"}, False),
        ({"materialized": "incremental"}, False),
        ({"readers": 2}, False),
    ],
)
def test_an_approval_survives_what_narrows_the_use_and_nothing_that_widens_it(later, passes):
    assert judge(changes(shop(), mailing(**later)), [approval(shop(), mailing())], NOW).passes is passes


@pytest.mark.parametrize(("rest", "passes"), [("where opted_in", True), ("", False), ("where not opted_in", False)])
def test_a_standing_approval_is_bound_to_the_consent_filter(rest, passes):
    first = mailing(exposed=False)
    later = mailing(exposed=False).model("other", f"select email from {{people}} {rest}")
    assert judge(changes(first, later), [approval(shop(), first, standing=True)], NOW).passes is passes


EDITS = {
    "email": {"email": "md5(email) email"},
    "name": {"name": "full_name"},
    "stored": {"materialized": "table"},
    "exposed": {"exposed": True},
    "unfiltered": {"rest": ""},
    "reader": {"readers": 2},
}


def state(*edits):
    options = {"materialized": "view", "exposed": False} | {k: v for each in edits for k, v in EDITS[each].items()}
    columns = ", ".join(filter(None, ("plan", options.pop("email", ""), options.pop("name", ""))))
    return mailing(columns, **options)


@pytest.mark.parametrize("seed", range(12))
def test_a_final_state_that_needs_review_needs_it_in_any_order(seed):
    """Each pull request is approved against the first state. The use that they make together, nobody has seen."""
    chance = random.Random(seed)
    edits = [chance.choice(["email", "name"]), *chance.sample(["stored", "exposed", "unfiltered", "reader"], 2)]
    alone = [approval(state(), state(each)) for each in edits if asked(state(), state(each))]
    assert not judge(changes(state(), state(*edits)), alone, NOW).passes
    for order in permutations(edits):
        steps = [changes(state(*order[:count]), state(*order[: count + 1])) for count in range(3)]
        assert not all(judge(step, alone, NOW).passes for step in steps), order


ACCEPT = ("--reason", "Agreed", "--reviewer", "dpo@example.org")


def accepted(folder, head, *flags):
    sides = head.write(folder / "head"), "--base", shop().write(folder / "base")
    return sides, folder / ropagate("accept", *sides, *ACCEPT, *flags).stdout.strip()


def test_a_decision_file_fits_a_screen_however_many_read_the_edit(tmp_path):
    few, many = (accepted(tmp_path / str(count), mailing(readers=count))[1].read_text() for count in (2, 60))
    assert few.count("\n") == many.count("\n") < 20
    assert len(many) < len(few) + 10


def test_without_its_details_a_decision_covers_only_the_very_changes_it_was_given_on(tmp_path):
    sides, _ = accepted(tmp_path, mailing())
    (details,) = (tmp_path / "head/.ropagate/fingerprints").iterdir()
    details.write_text(details.read_text().replace("rebuilt", "exported"))
    assert "is not the file that the decision" in ropagate("check", *sides).stderr
    details.unlink()
    assert ropagate("check", *sides).exit_code == 0
    mailing(rest="").write(tmp_path / "head")
    assert ropagate("check", *sides).exit_code == 1


def test_stray_files_are_ignored_and_conflict_markers_are_named(tmp_path):
    sides, path = accepted(tmp_path, mailing())
    path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
    assert ropagate("check", *sides).exit_code == 0
    path.write_text(f"<<<<<<< HEAD\n{path.read_text()}=======\n>>>>>>> main\n")
    assert "merge conflict" in ropagate("check", *sides).stderr


def test_one_question_of_two_can_be_accepted(tmp_path):
    head = mailing("email, diagnosis")
    special, ordinary = asked(shop(), head)
    sides, _ = accepted(tmp_path, head, "--question", ordinary.id[:6], "--standing")
    report = json.loads(ropagate("check", *sides, "--format", "json").stdout)
    assert {each["question"] for each in report["changes"] if each["action"] == "review" and not each["decision"]} == {
        special.id
    }


def test_a_backtest_counts_the_questions_of_each_step_and_goes_on_after_a_broken_build(tmp_path):
    broken = mailing().model("new", "select email from {people}", compiled_code=None)
    builds = [each.write(tmp_path / str(n)) for n, each in enumerate((shop(), mailing(), broken, mailing()))]
    result = ropagate("backtest", *builds)
    assert result.exit_code == 0
    assert "stopped 1 of 3 steps, with 1 question about 5 changes" in result.stdout
    steps = json.loads(ropagate("backtest", *builds, "--format", "json").stdout)["steps"]
    assert [(bool(each["problem"]), each["base"][-1]) for each in steps] == [(False, "0"), (True, "1"), (False, "1")]


def test_an_origin_that_flips_between_a_seed_and_its_source_is_no_change():
    def seeded():
        columns = PEOPLE | {"opted_in": "consent"}
        fields = {"schema": "raw", "relation_name": "warehouse.raw.people", "alias": "people"}
        return shop().model("people_data", "", kind="seed", columns=columns, **fields).listed("people_data", [*columns])

    plain, with_seed = (chain(each, "select email from {people} where diagnosis = 'a'") for each in (shop(), seeded()))
    assert changes(plain, with_seed) == changes(with_seed, plain) == ()


def test_untraced_code_is_not_asked_about_again_when_only_its_macro_moves():
    def unparsable(macro, sql="score each ((( {people}"):
        return shop().model("m", sql, raw_code=f"{{{{ {macro}(ref('people')) }}}}")

    assert not changes(unparsable("old.score"), unparsable("new.score"))
    assert asked(unparsable("old.score"), unparsable("new.score", "score all ((( {people}"))


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("retention_days: 30", "retention_days: 10", "approved"),
        ("purpose: Sell", "purpose: SELL", "approved"),
        ("shop:", "renamed:", "approved"),
        ("retention_days: 30", "retention_days: 90", "not_reviewed"),
        ("contract", "consent", "not_reviewed"),
        ("transfer: none", "transfer: {country: US, mechanism: standard_contractual_clauses}", "not_reviewed"),
        ("transfer: none", "transfer: none, recipients: [{name: Adverts, outside: true}]", "not_reviewed"),
    ],
)
def test_a_flow_reads_approved_only_on_the_terms_that_were_approved(old, new, status):
    def mailing(policy):
        return shop(policy).model("a", "select email from {people}")

    later = build(mailing(POLICY.replace(old, new)))
    statuses = FlowStatuses(analyse(later.project, later.rules), [approval(shop(), mailing(POLICY))])
    assert [entry.status for entry in statuses.entries() if entry.flow.node == "model.shop.a"] == [status]


def test_a_model_that_comes_under_a_new_name_with_a_weaker_condition_says_so():
    base = shop().model("old", "select email from {people} where opted_in")
    (question,) = asked(base, shop().model("new", "select email from {people} where opted_in is not false"))
    assert question.summary.startswith("new takes the place of old, but with other conditions on consent")


def test_a_question_says_in_what_its_approval_was_outgrown():
    first = shop().model("m", "select email from {people} where opted_in")
    later = shop().model("m", "select email from {people}").exposure("mailer", "m")
    (question,) = questions_of(judge(changes(shop(), later), [approval(shop(), first)], NOW).pending)
    assert question.summary.endswith("differs in its conditions on consent or special data and who gets it.")


def test_views_of_one_folder_that_are_stored_are_one_question():
    def project(kind):
        staged = shop().model("a", "select email from {people}", config={"materialized": kind})
        return staged.model("b", "select full_name from {people}", config={"materialized": kind})

    assert len(asked(project("view"), project("table"))) == 1


def test_a_policy_that_selects_other_models_is_named_as_the_cause():
    policies = (POLICY, POLICY.replace("select: ['*']", "select: ['*'], exclude: [m]"))
    (question,) = asked(*(shop(policy).model("m", "select email from {people}") for policy in policies))
    assert question.summary.startswith("The policy's activities select other models.")


def test_an_edited_seed_is_named_as_the_cause():
    def project(content):
        seeded = shop().model("codes", "", kind="seed", checksum={"name": "sha256", "checksum": content})
        sql = "select email from {people} join {codes} on code = diagnosis"
        return seeded.listed("codes", ["code"]).model("m", sql)

    (question,) = asked(project("a"), project("b"))
    assert question.summary.startswith("codes has other columns or rows.")


@pytest.mark.parametrize(("days", "is_covered"), [(60, True), (120, False)])
def test_an_approval_of_a_longer_retention_covers_a_less_long_one(days, is_covered):
    def project(days):
        return shop(POLICY.replace("30", str(days))).model("m", "select email from {people}")

    assert judge(changes(project(30), project(days)), [approval(project(30), project(90))], NOW).passes == is_covered
