import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

import ropagate.local
from ropagate.local.stack import LocalStack
from tests.page.reviewer import press
from tests.service.driver import Driver
from tests.stack import eventually

pytestmark = pytest.mark.browser

EXAMPLE = Path(ropagate.local.__file__).parent / "example"


@contextmanager
def running(*arguments, cwd):
    command = [sys.executable, "-m", "ropagate", *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_approving_from_the_inbox_lets_the_waiting_gate_pass(page, tmp_path):
    with LocalStack() as stack:
        pharmacy = Driver(stack, "pharmacy")
        pharmacy.send("default", {file.name: file.read_bytes() for file in (EXAMPLE / "before").iterdir()})
        eventually(lambda: pharmacy.fetch("baseline").status == 200)
        commit = ["--project", "pharmacy", "--branch", "mail", "--revision", "7d41e90", "--author", "ae@example.org"]
        with running("upload", EXAMPLE / "after", *commit, "--wait-for-decision", cwd=tmp_path) as gate:
            eventually(lambda: pharmacy.get("reviews")["items"] or gate.poll() is not None)
            page.goto(stack.link())
            page.get_by_role("link", name="E-mail addresses").click()

            main = page.get_by_role("main")
            expect(main).to_contain_text(
                "E-mail addresses of subscribers would go from shop.customers to newsletter_audience, in the clear."
            )
            route = main.get_by_role("img", name=re.compile("shop.customers.*newsletter_audience.*Mail provider"))
            expect(route).to_contain_text("Outside the organisation")
            expect(main).to_contain_text("Asked by ae@example.org")
            expect(main).to_contain_text("United States, under standard contractual clausesfrom the activity")
            expect(main).to_contain_text("newsletter_audience (3 rows written)")
            assert gate.poll() is None

            page.get_by_label("Reason").fill("They signed up for it.")
            press(main, "Approve")
            expect(main).to_contain_text("You approved this change. The record shows it once the engineers merge")
            assert gate.wait(timeout=120) == 0
        page.get_by_role("navigation").get_by_role("link", name="Inbox").click()
        expect(main).to_contain_text("Nothing is waiting for you")


def test_the_demos_link_opens_on_a_pending_review(page, tmp_path):
    with running("demo", "--serve", cwd=tmp_path) as demo:
        page.goto(next(line.strip() for line in demo.stdout if "?token=" in line))
        expect(page.get_by_role("heading", level=1)).to_have_text("A new use of e-mail addresses")
        expect(page.get_by_role("button", name="Approve")).to_be_enabled()
        expect(page.get_by_role("main")).to_contain_text("Stopped until there is a decision")
