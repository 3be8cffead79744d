"""Every GraphQL document that is sent. A test validates each against Shopify's schema for this version."""

API_VERSION = "2026-10"

# Presentment amounts are what the customer paid, and what a refund must be in.
_MONEY = "{ presentmentMoney { amount } }"
_MORE = "pageInfo { hasNextPage endCursor }"
_LINES = f"""{{
  {_MORE}
  nodes {{
    name sku quantity originalUnitPriceSet {_MONEY} discountAllocations {{ allocatedAmountSet {_MONEY} }}
  }}
}}"""
_ORDER = f"""{{
  id legacyResourceId name processedAt updatedAt cancelledAt email
  displayFinancialStatus displayFulfillmentStatus presentmentCurrencyCode
  totalPriceSet {_MONEY} totalReceivedSet {_MONEY} totalRefundedSet {_MONEY}
  billingAddress {{ name city }} shippingAddress {{ name city }}
  disputes {{ status }}
  fulfillments {{ status displayStatus trackingInfo {{ number }} }}
  transactions {{ id kind status paymentId manualPaymentGateway }}
  lineItems(first: 20) {_LINES}
}}"""
_VARIANTS = f"{{ {_MORE} nodes {{ sku title }} }}"
_REFUND = f"{{ id note transactions(first: 100) {{ nodes {{ kind status errorCode amountSet {_MONEY} }} }} }}"

ACCESS = """query Access {
  shop { myshopifyDomain }
  currentAppInstallation { accessScopes { handle } }
}"""

ORDERS = f"""query Orders($first: Int!, $after: String, $query: String) {{
  orders(first: $first, after: $after, query: $query, sortKey: UPDATED_AT) {{ {_MORE} nodes {_ORDER} }}
}}"""

ORDER = f"query Order($id: ID!) {{ order(id: $id) {_ORDER} }}"

MORE_LINES = f"""query MoreLines($id: ID!, $first: Int!, $after: String) {{
  order(id: $id) {{ lineItems(first: $first, after: $after) {_LINES} }}
}}"""

PRODUCTS = f"""query Products($first: Int!, $after: String, $query: String) {{
  products(first: $first, after: $after, query: $query, sortKey: UPDATED_AT) {{
    {_MORE}
    nodes {{ id title description productType status category {{ name }} variants(first: 20) {_VARIANTS} }}
  }}
}}"""

MORE_VARIANTS = f"""query MoreVariants($id: ID!, $first: Int!, $after: String) {{
  product(id: $id) {{ variants(first: $first, after: $after) {_VARIANTS} }}
}}"""

WEBHOOKS = """query Webhooks($uri: String!) {
  webhookSubscriptions(first: 25, uri: $uri) { nodes { topic } }
}"""

SUBSCRIBE = """mutation Subscribe(
  $topic: WebhookSubscriptionTopic!, $subscription: WebhookSubscriptionInput!
) {
  webhookSubscriptionCreate(topic: $topic, webhookSubscription: $subscription) { userErrors { message } }
}"""

PAYMENTS = f"""query Payments($id: ID!) {{
  order(id: $id) {{
    name presentmentCurrencyCode totalReceivedSet {_MONEY} totalRefundedSet {_MONEY}
    disputes {{ status }}
    transactions {{
      id kind status gateway manualPaymentGateway amountSet {_MONEY} parentTransaction {{ id }}
    }}
    refunds {_REFUND}
  }}
}}"""

REFUND = f"""mutation Refund($input: RefundInput!, $key: String!) {{
  refundCreate(input: $input) @idempotent(key: $key) {{ refund {_REFUND} userErrors {{ message }} }}
}}"""
