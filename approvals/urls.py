from django.urls import path

from approvals.api import views
from approvals.webhooks import stripe_webhook

urlpatterns = [
    path("api/v1/refunds", views.RefundList.as_view(), name="refund-list"),
    path("api/v1/refunds/<str:id>", views.RefundDetail.as_view(), name="refund-detail"),
    path("api/v1/refunds/<str:id>/approve", views.Approve.as_view(), name="refund-approve"),
    path("api/v1/refunds/<str:id>/reject", views.Reject.as_view(), name="refund-reject"),
    path("api/v1/refunds/<str:id>/withdraw", views.Withdraw.as_view(), name="refund-withdraw"),
    path("webhooks/stripe/<slug:slug>", stripe_webhook, name="stripe-webhook"),
]
