import pytest

from ropagate.privacy.analyse import analyse
from ropagate.privacy.policy.bundle import read_bundle
from tests.projects import DbtProject, ropagate


def analysed(project):
    return analyse(project.project(), read_bundle(project.files()))


@pytest.mark.parametrize("has_catalog", [True, False])
@pytest.mark.parametrize("marked_on", ["source", "copy", "import"])
@pytest.mark.parametrize(
    ("written", "column", "data_type", "read"),
    [
        ("user.email", "user.email", "text", '"user.email"'),
        ('"User.Email"', "User.Email", "text", '"User.Email"'),
        ("user.email", "user", "struct(email text, plan text)", 't."user".email'),
        ("a.b.email", "a.b", "struct(email text)", 't."a.b".email'),
        ("[email]", "email", "text", "email"),
        ("[email]", "[email]", "text", '"[email]"'),
        ("[user].[email]", "user.email", "text", '"user.email"'),
        ("user[email]", "user[email]", "text", '"user[email]"'),
        ("user['email']", "user", "struct(email text)", 't."user".email'),
    ],
)
def test_a_mark_lands_on_a_flat_column_or_a_field(written, column, data_type, read, marked_on, has_catalog):
    mark = {written: "email"}
    project = DbtProject().source("tickets", mark if marked_on == "source" else {}, catalog=False)
    project.model("copy", "select * from {tickets}", columns=mark if marked_on == "copy" else {})
    project.model("report", f"select {read} as contact, id from {{copy}} t")
    if marked_on == "import":
        project.policy("imports: [found.csv]")
        project.extra_files["found.csv"] = f"table,column,category\ntickets,{written},email".encode()
    if has_catalog:
        project.listed("tickets", {"id": "int", column: data_type})
    analysis = analysed(project)
    flows = analysis.tables["model.shop.report"].flows
    assert ({(flow.column, flow.category, flow.form) for flow in flows}, analysis.findings) == (
        {("contact", "email", "raw")},
        (),
    )


def test_a_flat_column_in_the_catalog_is_not_also_taken_for_a_struct():
    project = DbtProject().source("tickets", {"user.email": "email"})
    assert list(analysed(project).tables["source.shop.raw.tickets"].columns) == ["user.email"]


def test_a_claim_about_one_element_does_not_end_the_flows_of_the_array():
    project = DbtProject().source("tickets", {"emails": "email"})
    project.model("copy", "select emails from {tickets}", columns={"emails[0]": {"gdpr_not_personal": "a mailbox"}})
    assert [flow.column for flow in analysed(project).tables["model.shop.copy"].flows] == ["emails"]


def test_removing_the_mark_of_a_flat_column_needs_review(tmp_path):
    def target(name, mark):
        project = DbtProject().source("tickets", {"user.email": mark})
        return project.model("report", 'select "user.email" as contact from {tickets}').write(tmp_path / name)

    assert ropagate("check", target("head", None), "--base", target("base", "email")).exit_code == 1
