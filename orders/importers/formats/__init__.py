"""The exports that we know. The first that recognises a file reads it; the last of each list reads the rest."""

from orders.importers.formats import common, shopify, woocommerce, woocommerce_analytics

ORDER_FORMATS = [
    shopify.Orders(),
    woocommerce_analytics.Orders(),
    woocommerce.Orders(),
    common.Orders(),
]
PRODUCT_FORMATS = [
    shopify.Products(),
    woocommerce.Products(),
    common.Products(),
]
