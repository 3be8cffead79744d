"""Each module of `pages` adds its own pages, menu entries and banners when it is imported."""

from approvals.pages import finance, orders, payouts, queue, refunds, sandbox  # noqa: F401
