"""Approvals are bound to these values. If one moves, every stored approval of its kind is orphaned."""

import json

import pytest

from tests.compatibility.story import POLICY, shop
from tests.projects import PEOPLE, ropagate

HEADS = {
    "flow_added": lambda: shop("mailing", "greeting").model("copy", "select email from {people}"),
    "form_widened": lambda: shop("mailing").model("greeting", "select full_name as initial from {people}"),
    "logic_changed": lambda: shop("mailing").model("greeting", "select left(full_name, 40) as initial from {people}"),
    "shaping_added": lambda: shop("mailing", "greeting", "care"),
    "recipient_added": lambda: shop("mailing", "greeting").exposure("ads", "mailing"),
    "mark_removed": lambda: shop("mailing", "greeting").source("people", PEOPLE | {"email": None}),
    "blind_spot": lambda: shop("mailing", "greeting").model("scored", "dbt.ref({mailing})", language="python"),
    "obligation_changed": lambda: shop("mailing", "greeting").policy(POLICY.replace("consent", "contract")),
}
PINNED = {
    "flow_added": "594efedd55981051ff8b14ccf69742be7a2db0e4afe8b5c69649f21d5b55b4b7",
    "form_widened": "abaeb27b84fd99dca779ee4acd46a914cf9324bc20a6556cd38a3c791a57cb0c",
    "logic_changed": "bdc7f27683e42f4708faa60c95dc3230fca657ef2500c760997982654f22e5e0",
    "shaping_added": "e64e0bd46318be3305f16f056e43bdec68a6995436293f7faf8cad986240ab97",
    "recipient_added": "6af262332eb277218908d9d1c25672702b598f9f67e8b5edcea2f0588dae3d77",
    "mark_removed": "8f6eb16164568b60585895ec67076345a2b8590f837c053c679f912d657bb2c9",
    "blind_spot": "d658ba5fa48cd2a2de880b1d69f824dd4ff2c1491c68dec1b5164c23687ae4e5",
    "obligation_changed": "7f0bc59e9f94e5a72c949a811b9b44abf899c850e484b9942e92c01d6b0e563a",
}


@pytest.mark.parametrize("kind", HEADS)
def test_a_fingerprint_keeps_its_value(kind, tmp_path):
    head, base = HEADS[kind]().write(tmp_path / "head"), shop("mailing", "greeting").write(tmp_path / "base")
    changes = json.loads(ropagate("check", head, "--base", base, "--format", "json").stdout)["changes"]
    assert [(each["kind"], each["fingerprint"]) for each in changes] == [(kind, PINNED[kind])]
