"""schemathesis reads each API's own OpenAPI schema, and sends valid and invalid calls to every operation."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from agent.conversations import start_conversation
from approvals.inputs import RefundInput
from approvals.requests import submit_refund
from orders.shops.actor import Scope
from tests.factories import as_customer, token_for

CALLS_PER_OPERATION = int(os.environ.get("CALLS_PER_OPERATION", 12))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


def exercise(operation, headers, real_ids):
    """Half of the calls name things that exist, so that answers are checked as well as refusals."""
    statuses = set()
    cases = [operation.as_strategy(generation_mode=mode) for mode in GenerationMode]

    @settings(
        max_examples=CALLS_PER_OPERATION, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(case=st.one_of(cases), invented=st.booleans(), authorization=st.sampled_from(headers))
    def call(case, invented, authorization):
        if not invented and case.path_parameters:
            case.path_parameters = {name: real_ids[name] for name in case.path_parameters}
        statuses.add(case.call_and_validate(headers=authorization, checks=CHECKS).status_code)

    call()
    return statuses


@pytest.mark.parametrize("api", ["v1", "agent"])
def test_no_call_gets_a_server_error_or_an_answer_outside_the_schema(live, llm, book, owner, ada, api):
    details = RefundInput(order_number="1001", amount="200", reason="damaged")
    refund, _duplicate = submit_refund(actor=as_customer(ada), details=details, channel="api")
    real_ids = {
        "order_id": "1001",
        "customer_id": ada.code,
        "product_id": "TV",
        "id": str(refund.pk),
        "refund_id": str(refund.pk),
        "conversation_id": str(start_conversation(owner).pk),
        "name": "query_orders",
    }
    tokens = [token_for(owner, list(Scope)), token_for(as_customer(ada))]
    headers = [{"Authorization": f"Bearer {token}"} for token in tokens]
    operations = [
        one.ok()
        for one in schemathesis.openapi.from_url(f"{live}/api/{api}/openapi.json").get_all_operations()
    ]

    answered = {}
    for operation in operations:
        # A real conversation's stream never ends.
        ids = (
            real_ids | {"conversation_id": str(refund.pk)} if operation.path.endswith("/events") else real_ids
        )
        answered[operation.label] = min(exercise(operation, headers, ids)) < 300

    assert sum(answered.values()) > len(operations) / 2, answered
