from django.urls import path

from orders.stores.webhooks import store_webhook

urlpatterns = [path("webhooks/stores/<uuid:connection_id>", store_webhook, name="store-webhook")]
