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
