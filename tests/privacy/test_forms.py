import pytest

from tests.privacy.test_analyse import held, shop
from tests.projects import DbtProject


def test_decrypting_in_a_later_model_undoes_encryption():
    project = shop().model("locked", "select pgp_sym_encrypt(email, 'k') x from {people}")
    project.model("opened", "select pgp_sym_decrypt(x, 'k') y, md5(pgp_sym_decrypt(x, 'k')) z from {locked}")
    assert held(project, "opened") == {("y", "email", "derived"), ("z", "email", "pseudonymised")}


def test_a_count_by_a_persons_id_is_no_statistic_though_nothing_lists_the_id():
    project = DbtProject().source("people", {"email": "email", "diagnosis": "health"}, catalog=False)
    project.model("m", "select count_if(diagnosis = 'flu') n from {people} group by id")
    assert held(project, "m") == {("n", "health", "derived")}


@pytest.mark.parametrize("materialized", ["table", "ephemeral"])
@pytest.mark.parametrize(
    "test",
    [
        "p.id in (select id from {listed})",
        "exists (select 1 from {listed} s where s.id = p.id)",
        "(select count(*) from {listed} s where s.id = p.id)",
    ],
)
def test_being_found_in_a_model_that_a_diagnosis_filtered_is_health_data(test, materialized):
    project = shop().model("sick", "select id from {people} where diagnosis = 'flu' and email is not null")
    project.model("listed", "select id from {sick}", config={"materialized": materialized})
    project.model("m", f"select p.id, {test} as flag from {{people}} p").model("below", "select flag from {m}")
    assert held(project, "below") == {("flag", "health", "derived")}
