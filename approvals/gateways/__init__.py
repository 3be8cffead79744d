from django.utils.module_loading import import_string

from approvals.gateways.base import Gateway
from orders.shops.models import Connection

# Staff pay by hand: see `approvals.manual`. It has no connection and no class.
MANUAL = "manual"
SANDBOX = "sandbox"

GATEWAYS = {
    SANDBOX: "approvals.gateways.sandbox.SandboxGateway",
    "webhook": "approvals.gateways.webhook.WebhookGateway",
    "stripe": "approvals.gateways.stripe.StripeGateway",
    "shopify": "approvals.gateways.shopify.ShopifyGateway",
    "woocommerce": "approvals.gateways.woocommerce.WooCommerceGateway",
}


def gateway_class(kind: str) -> type[Gateway]:
    found: type[Gateway] = import_string(GATEWAYS[kind])
    return found


def gateway_for(connection: Connection) -> Gateway:
    return gateway_class(connection.kind)(connection)
