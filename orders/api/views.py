"""The screen API: each endpoint serves one screen, narrowed to the actor."""

from typing import Any

from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from django.utils.translation import gettext as _
from django_filters.rest_framework.backends import DjangoFilterBackend
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from orders.api.filters import OrderFilters, RegionFilters, SaleFilters
from orders.api.inputs import PushedOrderSerializer, order_record
from orders.api.outputs import (
    OrderSerializer,
    OrderSummarySerializer,
    ProblemSerializer,
    SaleSerializer,
    SavedOrderSerializer,
)
from orders.api.paging import NewestFirst
from orders.importers.writer import save_orders
from orders.lookup import find_order
from orders.models import Customer, Order, OrderLine, Product
from orders.shops.actor import Actor, Scope
from orders.shops.errors import Invalid, NotFound
from orders.shops.rest import actor_of
from orders.shops.text import fold

PROBLEMS = {"4XX": ProblemSerializer}


class ScreenView(APIView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if any("\x00" in value for value in kwargs.values()):
            raise Invalid(_("The address must not contain a NUL character."))

    @property
    def actor(self) -> Actor:
        return actor_of(self.request)

    def id_of(self, model: Any, code: str, missing: str) -> int:
        for pk in (
            model.objects.visible_to(self.actor).filter(code_key=fold(code)).values_list("pk", flat=True)
        ):
            return int(pk)
        raise NotFound(missing)


class ScreenList(ScreenView, ListAPIView[Any]):
    filter_backends = [DjangoFilterBackend]
    pagination_class = NewestFirst
    tie_breakers: tuple[str, ...] = ("id",)


@extend_schema(tags=["orders"], responses={200: OrderSummarySerializer(many=True), **PROBLEMS})
class OrderSearch(ScreenList):
    """Orders by status and date, newest first."""

    queryset = Order.objects.none()  # Tells the OpenAPI schema the model.
    serializer_class = OrderSummarySerializer
    filterset_class: Any = OrderFilters

    def get_queryset(self) -> QuerySet[Order]:
        return Order.objects.visible_to(self.actor).select_related("customer")


class OrdersByRegion(OrderSearch):
    """The orders of one region's customers, newest first."""

    filterset_class = RegionFilters


class CustomerOrders(OrderSearch):
    """One customer's orders, newest first."""

    def get_queryset(self) -> QuerySet[Order]:
        customer = self.id_of(Customer, self.kwargs["customer_id"], _("No customer has that id."))
        return super().get_queryset().filter(customer=customer)


@extend_schema(tags=["orders"], responses={200: SaleSerializer(many=True), **PROBLEMS})
class ProductSales(ScreenList):
    """The lines on which one product was sold, newest first."""

    queryset = OrderLine.objects.none()
    serializer_class = SaleSerializer
    filterset_class = SaleFilters
    tie_breakers = ("order_id", "id")

    def get_queryset(self) -> QuerySet[OrderLine]:
        product = self.id_of(Product, self.kwargs["product_id"], _("No product has that id."))
        lines = OrderLine.objects.visible_to(self.actor).filter(product=product)
        return lines.select_related("order__customer").prefetch_related("product")


class OneOrder(ScreenView):
    @extend_schema(tags=["orders"], responses={200: OrderSerializer, **PROBLEMS})
    def get(self, request: Request, order_id: str) -> Response:
        """One order with its lines."""
        return Response(OrderSerializer(self._with_lines(order_id)).data)

    @extend_schema(
        tags=["orders"],
        request=PushedOrderSerializer,
        responses={200: SavedOrderSerializer, 201: SavedOrderSerializer, **PROBLEMS},
    )
    def put(self, request: Request, order_id: str) -> Response:
        """Add or update one order, by the rules of an import. Needs the scope `import`."""
        self.actor.require_scope(Scope.IMPORT)
        known = Order.objects.visible_to(self.actor).numbered(order_id).first()
        report = save_orders(self.actor, [order_record(self.actor.shop, order_id, request.data, known)])
        saved = OrderSerializer(self._with_lines(order_id)).data
        conflicts = [conflict.message for conflict in report.conflicts]
        return Response({**saved, "conflicts": conflicts}, status=201 if report.added else 200)

    def _with_lines(self, number: str) -> Order:
        order = find_order(self.actor, number)
        lines = OrderLine.objects.select_related("product").order_by("id")
        prefetch_related_objects([order], Prefetch("lines", lines))
        return order
