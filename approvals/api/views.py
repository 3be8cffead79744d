from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import ValidationError
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from approvals.api.serializers import (
    MAX_PAGE_SIZE,
    ApprovalSerializer,
    RefundErrorSerializer,
    RefundFilterSerializer,
    RefundPageSerializer,
    RefundSerializer,
    RejectionSerializer,
    RequestedRefundSerializer,
)
from approvals.decisions import approve_refund, reject_refund, withdraw_refund
from approvals.inputs import RefundInput
from approvals.lookup import find_refund
from approvals.models import Channel, RefundRequest
from approvals.requests import submit_refund
from orders.models import Order
from orders.shops import audit
from orders.shops.counters import within_rate
from orders.shops.errors import RateLimited
from orders.shops.rest import actor_of

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description="Sent again with the same arguments, it gives the same refund. With others it gives 409.",
)


def _errors(*statuses: int) -> dict[int, Any]:
    return dict.fromkeys((401, *statuses), RefundErrorSerializer)


_DECISION = {200: RefundSerializer, **_errors(400, 403, 404, 409)}


class RefundList(APIView):
    @extend_schema(
        operation_id="refunds_list",
        parameters=[RefundFilterSerializer],
        responses={200: RefundPageSerializer, **_errors(400, 404)},
    )
    def get(self, request: Request) -> Response:
        """Refunds, newest first."""
        actor, wanted = actor_of(request), _valid(RefundFilterSerializer(data=request.query_params))
        refunds = (
            RefundRequest.objects.visible_to(actor).select_related("customer").order_by("-created_at", "-id")
        )
        if "status" in wanted:
            refunds = refunds.filter(status=wanted["status"])
        if "order_id" in wanted:
            refunds = refunds.filter(order__in=Order.objects.visible_to(actor).numbered(wanted["order_id"]))
        if "cursor" in wanted:
            last = find_refund(actor, wanted["cursor"])
            refunds = refunds.filter(
                Q(created_at__lt=last.created_at) | Q(id__lt=last.pk), created_at__lte=last.created_at
            )
        limit = min(wanted["limit"], MAX_PAGE_SIZE)
        page, following = list(refunds[: limit + 1]), None
        if len(page) > limit:
            following = replace_query_param(request.build_absolute_uri(), "cursor", str(page[limit - 1].pk))
        return _answer(request, {"results": page[:limit], "next": following}, RefundPageSerializer)

    @extend_schema(
        request=RefundInput,
        parameters=[IDEMPOTENCY_KEY],
        responses={
            200: RequestedRefundSerializer,
            201: RequestedRefundSerializer,
            **_errors(400, 403, 404, 409, 429),
        },
    )
    def post(self, request: Request) -> Response:
        """Ask for a refund. The shop's rules or a reviewer approve it."""
        actor = actor_of(request)
        with _audited_input(request, "request"):
            # The allowance that the customer's write tools count against.
            key, limit = f"writes:{actor.shop.pk}:{actor.key}", settings.WRITE_CALLS_PER_HOUR
            if not actor.sees_whole_shop and not within_rate(key, limit=limit, seconds=3600):
                raise RateLimited(_("There have been too many requests this hour. Try again later."))
            details = RefundInput.model_validate(request.data)
        refund, duplicate = submit_refund(
            actor=actor,
            details=details,
            idempotency_key=request.headers.get("Idempotency-Key"),
            channel=Channel.API,
        )
        response = _answer(request, refund)
        response.data["duplicate"], response.status_code = duplicate, 200 if duplicate else 201
        return response


class RefundDetail(APIView):
    @extend_schema(responses={200: RefundSerializer, **_errors(404)})
    def get(self, request: Request, id: str) -> Response:
        """One refund."""
        return _answer(request, find_refund(actor_of(request), id))


class Approve(APIView):
    @extend_schema(request=ApprovalSerializer, responses=_DECISION)
    def post(self, request: Request, id: str) -> Response:
        """Needs the `review` scope. Gives 409 for a wrong digest or a contrary earlier decision."""
        actor = actor_of(request)
        refund = find_refund(actor, id)
        with _audited_input(request, "approve", refund):
            digest = _valid(ApprovalSerializer(data=request.data))["digest"]
        return _answer(request, approve_refund(refund=refund, actor=actor, digest=digest))


class Reject(APIView):
    @extend_schema(request=RejectionSerializer, responses=_DECISION)
    def post(self, request: Request, id: str) -> Response:
        """Needs the `review` scope. Gives 409 for a contrary earlier decision."""
        actor = actor_of(request)
        refund = find_refund(actor, id)
        with _audited_input(request, "reject", refund):
            reason = _valid(RejectionSerializer(data=request.data))["reason"]
        return _answer(request, reject_refund(refund=refund, actor=actor, reason=reason))


class Withdraw(APIView):
    @extend_schema(request=None, responses={200: RefundSerializer, **_errors(403, 404, 409)})
    def post(self, request: Request, id: str) -> Response:
        """For the customer, or the member who asked, while the refund waits for approval."""
        actor = actor_of(request)
        return _answer(request, withdraw_refund(refund=find_refund(actor, id), actor=actor))


def _answer(
    request: Request, value: Any, shape: type[serializers.Serializer[Any]] = RefundSerializer
) -> Response:
    return Response(shape(value, context={"for_customer": not actor_of(request).sees_whole_shop}).data)


def _valid(serializer: serializers.Serializer[Any]) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


@contextmanager
def _audited_input(request: Request, attempt: str, refund: RefundRequest | None = None) -> Iterator[None]:
    """The services audit their own refusals. This covers calls that never reach one."""
    try:
        yield
    except (ValidationError, exceptions.APIException, RateLimited) as error:
        refusal = "RateLimited" if isinstance(error, RateLimited) else "Invalid"
        audit.record(
            "refund.refused", actor=actor_of(request), target=refund, refusal=refusal, attempt=attempt
        )
        raise
