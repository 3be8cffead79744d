"""The first format that recognises a file reads it. The last of each list reads all other files."""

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
