"""Requests made from the OpenAPI document get replies that it describes."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.service.driver import day, shop

CHECKS = [not_a_server_error, checks.status_code_conformance, checks.content_type_conformance]
CHECKS += [checks.response_schema_conformance]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_every_operation_answers_as_documented(service, method):
    service.approve(service.main(shop("mailing"), commit_time=day(1)), standing=True)
    merge = service.main(shop("mailing", "care"), commit_time=day(2))
    real = {"project": "shop", "build": merge["build"], "review_id": merge["review_id"], "export_id": "0" * 32}
    schema = schemathesis.openapi.from_dict(service.get("/openapi.json"))
    operations = [each.ok() for each in schema.include(method=method, path_regex="^/api/").get_all_operations()]
    headers = {"Authorization": f"Bearer {service.stack.token}"}
    assert len(operations) >= 5

    def fuzz(operation):
        @settings(
            max_examples=int(os.environ.get("REQUESTS", 5)),
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of([operation.as_strategy(mode) for mode in schemathesis.GenerationMode]), st.integers(0, 4))
        def check(case, odd):
            if odd < 4:
                case.path_parameters = {name: value for name, value in real.items() if f"{{{name}}}" in case.path}
            case.call_and_validate(base_url=service.stack.url, headers=headers, checks=CHECKS)

        check()

    for operation in operations:
        fuzz(operation)
