import json
import re
from itertools import combinations
from urllib.parse import quote

import openpyxl
import pytest
from playwright.sync_api import expect

from ropagate.aws.api import replies
from ropagate.reports.pack import check_pack
from ropagate.service import downloads
from ropagate.service.store.audit import verify_export
from tests.projects import PEOPLE, DbtProject
from tests.service.driver import POLICY, day, shop

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
BOXES = "boxes => boxes.map(box => box.getBoundingClientRect().toJSON())"


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path()


def test_markup_stays_text_and_fits_a_phone_in_every_view(empty, visit, page):
    name = MARKUP + "x" * 80
    activity = {"select": ["*"], "purpose": name, "data_subjects": [name], "recipients": [name]}
    policy = json.dumps({"controller": name, "activities": {name: activity}, "categories": {"email": {"label": name}}})

    def project(columns):
        built = shop(policy=policy).model("mailing", f"select {columns} from {{people}}", description=name)
        built.nodes["mailing"] |= {"name": name, "unique_id": f"model.shop.{name}"}
        return built.exposure(f"mailer {name}", "mailing")

    empty.main(project("email"))
    build = empty.push(project(f'email, email as "{name}"'), name, author=name, pull_request_url="javascript:alert(1)")
    empty.act(build, "comments", text=name + "\u202e")
    page.set_viewport_size({"width": 360, "height": 740})
    views = {
        "": "Inbox",
        f"reviews/{build['review_id']}": "What really ran",
        f"map?table=model.shop.{quote(name)}": "Gets data from",
        "where?category=email": "Find the person by",
        f"held?table=mailer%20{quote(name)}": "Data subjects",
        "open-items": "What is open",
        "record": "Who is responsible",
        "audit": "Entry 1",
    }
    for path, landmark in views.items():
        main = visit(path)
        expect(main).to_contain_text(landmark)
        expect(main).to_contain_text(MARKUP)
        expect(main.locator("img, b, [href^=javascript]")).to_have_count(0)
        assert "\u202e" not in main.text_content()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_the_map_of_a_large_project_draws_one_route_legibly(empty, visit):
    project = DbtProject().source("people", PEOPLE).model("staged", "select * from {people}").policy(POLICY)
    for number in range(75):
        project.model(f"list_{number}", "select id, email from {staged}")
        project.model(
            f"send_{number}", f"select l.email, full_name from {{list_{number}}} l join {{staged}} using (id)"
        )
    empty.main(project.exposure("mailer", "send_7"))
    main = visit("map")
    expect(main.get_by_role("heading", name="152 tables")).to_be_visible()
    expect(main).to_contain_text("Not drawn: 123 tables further away")
    boxes = main.locator("svg rect").evaluate_all(BOXES)
    assert len(boxes) == 30
    for one, other in combinations(boxes, 2):
        assert one["x"] != other["x"] or one["bottom"] < other["top"] or other["bottom"] < one["top"]

    main.get_by_label("Table, column or other words").fill("mailer")
    main.get_by_role("button", name="Search").click()
    expect(main.get_by_role("heading", name="1 table")).to_be_visible()
    expect(main.locator("svg .title")).to_have_text(["raw.people", "staged", "list_7", "send_7", "mailer"])
    main.get_by_role("button", name="send_7").press("Enter")
    main.get_by_text("full_name").click()
    expect(main.get_by_role("img", name=re.compile("raw.people, column full_name.*send_7.*mailer"))).to_be_visible()


def test_the_questions_and_the_record_can_look_back(empty, visit, page, monkeypatch, tmp_path):
    def project(model):
        return shop(model).exposure("mailer", model).model("history", "select id, email from {people}", kind="snapshot")

    empty.main(project("mailing"), commit_time=day(0))
    empty.main(project("care"), commit_time=day(10))
    main = visit("where")
    main.get_by_label("Category").select_option(label="E-mail addresses")
    expect(main.get_by_role("row").filter(has_text="This copy stays")).to_contain_text(
        ["history", "renamed or deleted"]
    )

    main.get_by_role("link", name="What did this hold?").click()
    main.get_by_label("Table or exposure").fill("mailer")
    main.get_by_role("button", name="Show").click()
    expect(main.get_by_role("row").last).to_contain_text(re.compile("Health data.*Undecided"))
    main.get_by_label("On (today if empty)").fill("2025-01-05")
    expect(main.get_by_role("row").last).to_contain_text(re.compile("E-mail addresses.*Not reviewed"))

    page.get_by_role("link", name="Record", exact=True).click()
    main.get_by_label("As of").fill("2025-01-05")
    expect(main).to_contain_text("as it stood at the end of 5 Jan 2025")
    tables = {each["name"] for each in json.loads(downloaded(page, "JSON").read_text())["tables"]}
    assert tables == {"raw.people", "mailing", "history"}
    with downloaded(page, "Excel").open("rb") as file:
        assert openpyxl.load_workbook(file).sheetnames

    page.get_by_role("link", name="Audit log").click()
    expect(main).to_contain_text("Review requested")
    monkeypatch.setattr(replies, "MAX_REPLY_BYTES", 100)
    assert verify_export(downloaded(page, "Download the whole log").read_text()).project == empty.project


def test_one_answer_closes_the_gaps_of_several_kinds_of_data(empty, visit):
    empty.main(shop("mailing", policy=POLICY.replace("    retention_days: 365\n", "")))
    main = visit("open-items")
    main.get_by_text("Answer for 3 categories at once").click()
    expect(main.get_by_label("Purpose")).to_be_hidden()
    main.get_by_label("Health data").uncheck()
    main.get_by_label("Retention", exact=True).fill("90")
    main.get_by_label("Reason").fill("The retention schedule.")
    main.get_by_role("button", name="Save answer").click()
    expect(main).to_contain_text("Your answer closed 1 gap.")
    assert [item["category"] for item in empty.get("open-items")["items"]] == ["health"]


def test_what_is_empty_missing_or_unreachable_says_so(empty, visit, page, expected_failures):
    expected_failures += [404, "ERR_FAILED"]
    expect(visit("reviews/0000")).to_contain_text("There is no such review")
    expect(visit("constructor")).to_contain_text("There is no such page")
    empty.main(shop())
    expect(visit("map?project=other")).to_contain_text("There is no such project")

    page.route("**/record*", lambda route: route.abort() if "/api/" in route.request.url else route.continue_())
    main = visit("record")
    expect(main).to_contain_text("The service could not be reached.")
    page.unroute("**/record*")
    main.get_by_role("button", name="Try again").click()
    expect(main).to_contain_text("Tell customers about offers")


def test_a_category_is_found_by_any_name_and_an_exposure_by_its_label(empty, visit):
    project = shop("mailing", "greeting").exposure("crm_sync", "mailing")
    project.exposures["exposure.shop.crm_sync"]["label"] = "Weekly Newsletter"
    empty.main(project)
    for words, found in {"emails": "2 tables", "weekly%20newsletter": "1 table", "e-mail": "2 tables"}.items():
        expect(visit(f"map?q={words}").get_by_role("heading", name=found)).to_be_visible()
    expect(visit("held?table=Weekly%20Newsletter")).to_contain_text("Tables that it readmailing")


def test_looking_back_names_the_time_that_it_went_by_and_refuses_the_future(empty, visit, expected_failures):
    expected_failures.append(422)
    empty.main(shop("mailing"), commit_time=day(0))
    expect(visit("held?table=mailing&as_of=2025-01-05")).to_contain_text("as committed on 1 Jan 2025, 12:00 UTC")
    expect(visit("record?as_of=2999-01-01")).to_contain_text("That date is in the future.")


def test_a_large_download_is_waited_for(service, visit, page, monkeypatch):
    monkeypatch.setattr(downloads, "_MOST_AUDIT_ENTRIES", 1)
    main = visit("audit")
    with page.expect_download() as download:
        with page.expect_response(lambda reply: reply.status == 202):
            main.get_by_role("button", name="Download the whole log").click()
        service.stack.drain()
    assert verify_export(download.value.path().read_text()).project == service.project

    expect(visit("record")).to_contain_text("Who is responsible")
    with page.expect_download() as download:
        with page.expect_response(lambda reply: reply.status == 202):
            main.get_by_role("button", name="Auditor's pack").click()
        service.stack.drain()
    assert check_pack(download.value.path().read_bytes(), verify_export).head
