import pytest

from ropagate.errors import UnusableInput
from tests.projects import DbtProject, ropagate
from tests.reports.subject.warehouse import Warehouse, located, script_of

ONE, TWO = "one@example.org", "two@example.org"
LASTING = {"materialized": "incremental"}


def shop(**settings):
    """Both customers have one name and one phone, and the first referred the second."""
    return (
        Warehouse(**settings)
        .table(
            "customers",
            "id, email:email, phone:phone, full_name:name, referred_by",
            (1, ONE, "555", "Same Name", None),
            (2, TWO, "555", "Same Name", 1),
        )
        .table("orders", "id, customer_id", (1, 2), (2, 1))
        .refers("customers", "referred_by", "customers")
    )


def gone_besides(project, *by):
    """What erasure takes from the tables that a test has added."""
    gone = project.build().erase(*by or [f"email={ONE}"])
    assert (len(gone.pop("customers")), gone.pop("orders")) == (1, [(2, 1)])
    return gone


@pytest.mark.parametrize("by", [f"email={ONE}", f" E-Mail = '{ONE.upper()}' ", "customers.id=1", "customer_id=1"])
def test_the_person_is_found_by_an_identifier_or_a_key_and_mentions_stay(by):
    project = (
        shop().table("order_items", "id, order_id, product_id", (1, 1, 2), (2, 2, 1)).table("products", "id", (1,))
    )
    assert gone_besides(project, by) == {"order_items": [(2, 2, 1)]}
    assert project.left == [("raw.customers", "mentions the person", 1)]


@pytest.mark.parametrize(
    ("name", "columns", "rows"),
    [
        ("tickets", "id, agent_email:email", [(1, ONE)]),
        ("students", "id, full_name:name, tutor_email:email", [(1, "Same Name", ONE)]),
        ("stores", "id, email:email", [(1, ONE)]),
        ("guestbook", "full_name:name", [("Same Name",)]),
        ("texts", "phone:phone", [("555",)]),
        ("gifts", "customer_id, email:email", [(2, ONE)]),
        ("reviews", "order_id, customer_id", [(2, 2)]),
        ("comments", "order_id, email:email", [(2, TWO)]),
        ("leads", "id, email:email, customer_id", [(1, TWO, 1)]),
        ("order_notes", "order_id, customer_uuid", [(1, 1)]),
    ],
)
def test_rows_of_other_people_stay(name, columns, rows):
    assert gone_besides(shop().table(name, columns, *rows)) == {}


@pytest.mark.parametrize(
    "sql",
    [
        "select left(email, 1) as email from {customers}",
        "select id + 1 as id from {customers}",
        "select lag(id) over (order by id) as id from {customers}",
        "select max(id) as id from {customers} where id = 1",
        "select id from {customers} where id = 2 union all select id from {orders}",
        "select c.id, r.email from {customers} c join {customers} r on c.referred_by = r.id",
        "select c.full_name, r.email as other_email from {customers} c join {customers} r on c.referred_by = r.id",
        "select b.id, a.email from {customers} a join {customers} b on a.phone = b.phone and a.id < b.id",
        "with parts as (select split_part(email, '@', 2) as part from {customers}) select md5(part) as h from parts",
        "select left(md5(email), 0) as h from {customers}",
    ],
)
def test_no_row_goes_for_a_derived_value_or_for_somebody_elses_column(sql):
    project = shop().model("copy", sql, config=LASTING)
    project.model("paired", "select id, md5(email) as a, md5(split_part(email, '@', 2)) as b from {customers}")
    assert list(gone_besides(project)) == ["paired"]


def test_a_message_between_two_people_belongs_to_neither_alone():
    project = shop().table("messages", "sender_id, recipient_id", (1, 2), (2, 1), (1, 1))
    project.refers("messages", "sender_id", "customers").refers("messages", "recipient_id", "customers")
    project.model("inbox", "select recipient_id from {messages}", config=LASTING)
    project.model("sent", "select sender_id, count(*) as n from {messages} group by 1", config=LASTING)
    assert gone_besides(project) == {"messages": [(1, 1)], "sent": [(1, 2)]}
    assert ("raw.messages", "mentions the person", 2) in project.left


def test_erasing_a_salesperson_leaves_the_customers_whom_they_look_after():
    project = shop().table(
        "owner", "owner_id, property_email:email, full_name:name", (1, "staff@example.org", "Same Name")
    )
    project.table("tickets", "id, owner_id", (1, 1)).table("employees", "id, email:email", (1, "staff@example.org"))
    project.table("visits", "customer_id, employee_id", (1, 1)).table("payslips", "employee_id", (1,))
    assert set(project.erase("email=staff@example.org")) == {"owner", "employees", "payslips"}


@pytest.mark.parametrize("person", ["account", "rider"])
def test_a_comment_is_its_authors_and_not_the_posters(person):
    project = Warehouse().table(f"{person}s", "id, email:email", (1, ONE), (2, TWO))
    project.table("posts", f"id, {person}_id", (1, 1), (2, 2)).table(
        "post_comments", f"post_id, {person}_id", (1, 2), (2, 1)
    )
    joined = "select c.post_id, a.email from {post_comments} c join {posts} p on c.post_id = p.id "
    joined += f"join {{{person}s}} a on p.{person}_id = a.id"
    gone = project.model("on_whose_post", joined, config=LASTING).build().erase(f"email={ONE}")
    assert gone == {f"{person}s": [(1, ONE)], "posts": [(1, 1)], "post_comments": [(2, 1)]}


@pytest.mark.parametrize("name", ["replies", "post_replies"])
@pytest.mark.parametrize("writer", ["author_name:name", "author_id", "liker_id", "commenter_email:email"])
def test_what_somebody_else_wrote_on_the_persons_post_stays(name, writer):
    project = shop().table("posts", "id, customer_id", (1, 1)).table(name, f"post_id, {writer}", (1, TWO))
    project.table("post_files", "post_id, author_count", (1, 1))
    assert gone_besides(project) == {"posts": [(1, 1)], "post_files": [(1, 1)]}
    assert f"raw.{name}: " in project.comments


@pytest.mark.parametrize("kind", ["double", "decimal(18, 2)"])
def test_a_key_that_is_stored_with_decimals_is_the_same_key(kind):
    project = shop().model("copy", f"select cast(id as {kind}) as customer_id from {{customers}}", config=LASTING)
    project.build().db.execute(f"insert into warehouse.analytics.copy values (1.25), (10), (try_cast('nan' as {kind}))")
    assert project.access(f"email={ONE}")["copy"] == [(1,)]


def test_identifiers_that_a_searched_table_is_not_searched_by_are_named():
    project = shop().model("copy", "select id, to_json([email]) as addresses, phone from {customers}", config=LASTING)
    assert list(gone_besides(project)) == ["copy"]
    assert "only there is missed: copy: addresses " in project.comments


def test_a_columns_meta_settles_whose_row_it_is():
    project = shop().table("rewards", "referrer_id", (1,), (2,)).refers("rewards", "referrer_id", "customers")
    assert "raw.rewards: its columns seem only to mention people" in script_of(project, "erase", f"email={ONE}")
    project.nodes["rewards"]["columns"]["referrer_id"]["meta"] = {"row_subject": True}
    assert gone_besides(project) == {"rewards": [(1,)]}


@pytest.mark.parametrize("evidence", ["none", "test", "join", "join to a copy", "policy"])
def test_another_systems_key_is_followed_only_on_evidence(evidence):
    project = shop().table("charges", "customer_id", (1,), (2,), system="billing")
    if evidence == "test":
        project.refers("charges", "customer_id", "customers")
    elif evidence == "join":
        project.model("paying", "select count(*) as n from {charges} a join {customers} b on a.customer_id = b.id")
    elif evidence == "join to a copy":
        project.model("paying", "select count(*) as n from {charges} join {orders} using (customer_id)")
    elif evidence == "policy":
        project.policy("keys: {person: [charges.customer_id]}")
    assert gone_besides(project) == ({} if evidence == "none" else {"charges": [(1,)]})
    assert ("billing.charges: nothing shows whose key customer_id holds" in project.comments) == (evidence == "none")


def test_a_key_that_is_a_persons_only_in_some_rows_is_not_followed():
    project = shop().table("notes", "subject_id, subject_type", (1, "order"))
    project.model(
        "n", "select count(*) as n from {notes} a join {customers} b on subject_id = id and subject_type = 'c'"
    )
    assert gone_besides(project) == {}


def test_a_guests_rows_are_found_by_address_and_the_key_that_all_guests_share_is_not_followed():
    project = shop().table("bookings", "customer_id, email:email", (None, ONE), (0, ONE), (0, "guest@example.org"))
    assert gone_besides(project) == {"bookings": [(None, ONE)]}
    assert ("raw.bookings", "mentions the person", 1) in project.left


def test_a_person_is_found_through_a_table_of_their_addresses():
    project = Warehouse().table("users", "id", (1,), (2,)).table("sends", "email:email", ("old@example.org",), (TWO,))
    project.table("user_emails", "user_id, email:email", (1, ONE), (1, "old@example.org"), (2, TWO))
    assert {name: len(rows) for name, rows in project.erase(f"email={ONE}").items()} == {
        "users": 1,
        "user_emails": 2,
        "sends": 1,
    }


def test_a_table_that_is_named_for_the_identifier_may_call_it_value():
    project = Warehouse().table("candidates", "id", (1,), (2,))
    project.table("email_addresses", "candidate_id, value:email", (1, ONE), (2, TWO))
    assert project.erase(f"email={ONE}") == {"candidates": [(1,)], "email_addresses": [(1, ONE)]}


def test_a_kind_of_event_shares_the_events_key():
    project = shop().table("events", "id, customer_id", (1, 2), (2, 1))
    project.table("event_clicks", "id, ip:ip_address", (1, "10.0.0.1"), (2, "10.0.0.1"))
    project.model("n", "select count(*) as n from {events} join {event_clicks} using (id)")
    assert gone_besides(project) == {"events": [(2, 1)], "event_clicks": [(2, "10.0.0.1")]}


def test_history_does_not_hand_over_an_address_or_an_order_that_changed_hands():
    project = (
        shop().table("order_items", "order_id", (2,)).model("history", "select * from {customers}", kind="snapshot")
    )
    project.model("log", "select * from {orders}", config=LASTING).build()
    project.db.execute(f"update warehouse.raw.customers set email = if(id = 1, 'new@example.org', '{ONE}')")
    project.db.execute("update warehouse.raw.orders set customer_id = 2 where id = 2")
    project.db.execute("update warehouse.raw.orders set customer_id = 1 where id = 1")
    project.table("sends", "email:email", (ONE,)).build()
    assert set(project.access("email=new@example.org")) == {"raw.customers", "history", "raw.orders", "log"}
    assert {row[0] for row in project.erase(f"email={ONE}")["history"]} == {2}


def test_the_hash_of_a_friends_address_on_an_order_is_not_the_persons():
    project = shop().table("gifts", "customer_id, email:email", (1, TWO))
    project.model("pairs", "select customer_id, md5(email) as token from {gifts}")
    project.model("tokens", "select md5(email) as token from {customers}", config=LASTING)
    assert set(gone_besides(project)) == {"pairs", "gifts"}
    assert "tokens: " in project.comments


@pytest.mark.parametrize("is_paired", [True, False])
def test_a_source_that_arrives_hashed_is_reached_through_a_pair_or_listed(is_paired):
    project = shop().table("clicks", "email_sha256:email", ("aa",), ("bb",))
    if is_paired:
        project.table("customer_profiles", "customer_id, hashed_email:email", (1, "aa"), (2, "bb"))
    assert gone_besides(project).get("clicks") == ([("aa",)] if is_paired else None)
    assert ("raw.clicks: no table pairs the hash" in project.comments) != is_paired


def test_a_fact_table_is_reached_through_its_dimensions_surrogate_key():
    key = "md5(cast(coalesce(cast(id as TEXT), '_null_') || '-' || coalesce(cast(phone as TEXT), '_null_') as TEXT))"
    project = shop().model("dim", f"select {key} as customer_sk, id as customer_id from {{customers}}")
    project.model("fact", "select customer_sk, 1 as n from {orders} join {dim} using (customer_id)", config=LASTING)
    assert {name: len(rows) for name, rows in gone_besides(project).items()} == {"dim": 1, "fact": 1}
    assert "any more is missed: fact" in project.comments


def test_a_column_that_was_dropped_from_the_model_still_finds_old_rows():
    project = shop().model("log", "select email, 1 as n from {customers}", config=LASTING).build()
    project.model("log", "select 1 as n from {customers}", config=LASTING)
    assert project.erase(f"email={ONE}")["log"] == [(ONE, 1)]


@pytest.mark.parametrize("now", ["", "null as contact,", "md5(email) as contact,", "left(email, 1) as contact,"])
def test_old_rows_are_found_by_an_identifier_that_the_model_no_longer_writes_in_the_clear(now):
    project = shop().model("log", "select email as contact, 1 as n from {customers}", config=LASTING).build()
    earlier = located(project)
    project.model("log", f"select {now} 1 as n from {{customers}}", config=LASTING)
    assert project.erase(f"email={ONE}", earlier=earlier)["log"] == [(ONE, 1)]


POLICY = """
controller: {name: Example Shop}
activities:
  accounting: {select: [invoices], purpose: Keep tax records, legal_basis: legal_obligation, retention_days: 6 years}
  newsletter:
    select: [audience]
    purpose: "Send news;\\ndrop table x {{ y }}"
    legal_basis: consent
    retention_days: 30
    data_source: The sign-up form
    recipients: [{name: Mail provider, outside: true}]
"""


@pytest.mark.parametrize("materialized", ["incremental", "table", "view"])
def test_what_the_law_requires_is_kept_and_a_copy_that_would_be_lost_is_warned_of(materialized):
    project = shop().model("invoices", "select * from {orders}", config={"materialized": materialized}).policy(POLICY)
    project.model("audience", "select email from {customers}").model("reminders", "select * from {invoices}")
    assert set(gone_besides(project)) == {"audience", "reminders"}
    assert (("invoices", "kept under a legal obligation", 1) in project.left) == (materialized != "view")
    assert "invoices: for accounting (Keep tax records, retention 6 years" in project.comments
    assert ("WARNING" in project.comments) == (materialized != "incremental")
    assert ("reminders: from invoices" in project.comments) == (materialized == "incremental")
    assert "Mail provider (outside the organisation): gets audience" in project.comments


def test_access_gives_the_rows_and_what_article_15_asks_for():
    project = (
        shop().model("audience", "select email from {customers}").model("invoices", "select 1 as n").policy(POLICY)
    )
    found = project.build().access(f"email={ONE}")
    assert (found["audience"], found["raw.orders"], len(found)) == ([(ONE,)], [(2, 1)], 3)
    for fact in ("Example Shop", "Send news, drop", "Mail provider", "30 days", "The sign-up form", "NOT RECORDED"):
        assert fact in project.comments
    assert ONE not in project.comments
    assert "{{" not in project.script


def test_what_sql_cannot_reach_is_listed():
    project = shop().model("vips", "select 1", kind="seed", columns={"email": "email"})
    project.model("scores", "select ((( from {customers}").table("clicks", "email:email", (ONE,))
    project.nodes["clicks"]["meta"] = {"external_location": "s3://planted-bucket/clicks.csv"}
    script = script_of(project, "erase", f"email={ONE}")
    assert "models/vips.sql: take the person out of this seed file" in script
    assert "scores: a blind spot" in script
    assert "raw.clicks: its rows are in files outside the warehouse" in script
    assert '"clicks"' not in script
    assert "planted-bucket" not in script


def test_a_failure_part_of_the_way_erases_nothing():
    project = shop().model("audience", "select email from {customers}").build()
    project.db.execute("drop table warehouse.raw.orders")
    with pytest.raises(Exception, match="orders"):
        project.erase(f"email={ONE}")
    project.db.execute("rollback")
    assert len(project.contents()["audience"]) == 2


@pytest.mark.parametrize("value", ["x' or '1'='1", "\\'; delete from warehouse.raw.orders; --", "%", "ö@例.org"])
def test_the_value_stays_text(value):
    assert shop().table("sends", "email:email", (value,), (TWO,)).erase(f"email={value}") == {"sends": [(value,)]}


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("name=planted", "shared by too many"),
        ("planted@example.org", "does not say what kind"),
        ("planted=x", "can be searched by: email, phone, raw.customers.id"),
        ("email= ", "is empty"),
        ("email=planted\u200b", "invisible character"),
        ("id=planted", "different person in each"),
        ("health=planted", "holds health in the clear"),
    ],
)
def test_an_unusable_identifier_is_refused_and_not_repeated(by, message):
    with pytest.raises(UnusableInput, match=message) as refused:
        script_of(shop().table("employees", "id", (1,)), "erase", by)
    assert "planted" not in str(refused.value)


def test_the_command_reads_identifiers_from_a_file_and_reaches_what_earlier_builds_left(tmp_path):
    project = shop().model("old", "select email from {customers}").build()
    earlier = project.write(tmp_path / "earlier")
    del project.nodes["old"]
    (tmp_path / "by.txt").write_text(f"# request 7\r\n\r\nemail = {ONE}\r\n", encoding="utf-8-sig")
    arguments = ("subject", "erase", project.write(tmp_path / "now"), "--by-file", tmp_path / "by.txt")
    assert "--earlier" in ropagate(*arguments).stderr
    result = ropagate(*arguments, "--earlier", earlier)
    project.db.execute(result.stdout)
    assert list(project.contents()["old"]) == [(TWO,)]
    assert ONE not in result.stderr


def test_an_identifier_that_cannot_be_used_is_passed_over_and_named():
    project = shop()
    assert gone_besides(project, "name=Same Name", f"email={ONE}", "device_id=1") == {}
    assert "not used, as it finds no one person here: name device_id" in project.comments


def test_an_unknown_adapter_is_not_guessed_at():
    project = shop()
    project.adapter = "exasol"
    with pytest.raises(UnusableInput, match="--dialect"):
        script_of(project, "access", f"email={ONE}")
    assert "pg_temp" in script_of(project, "access", f"email={ONE}", dialect="postgres")


def test_a_union_of_two_tables_of_people_can_be_joined_to_itself(tmp_path):
    people = {"id": None, "email": "email", "manager_id": None}
    project = DbtProject().source("eu_users", people).source("us_users", people)
    project.model("users", "select * from {eu_users} union all select * from {us_users}")
    pairs = "select u.email as own_email, m.email as manager_email from {users} u join {users} m on m.id = u.manager_id"
    result = ropagate("subject", "erase", project.model("pairs", pairs).write(tmp_path), "--by", "email=a@example.org")
    assert (result.exit_code, "eu_users" in result.stdout, "us_users" in result.stdout) == (0, True, True)
