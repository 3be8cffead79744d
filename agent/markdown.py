"""Markdown from a model or an article, as HTML that can carry nothing to a stranger.

There is no raw HTML and there are no images. Only the shop's own hosts become links; others stay text.
"""

import re
from functools import lru_cache

from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from orders.shops.models import Shop

# Stricter than a URL parser, since browsers and parsers disagree about backslashes and user names.
ABSOLUTE_LINK = re.compile(r"https?://([a-z0-9.:\[\]-]+)(?:[/?#]|$)", re.IGNORECASE)
LOCAL_LINK = re.compile(r"/(?![/\\])")
WRAPPED = re.compile(r"(?<=[^\n]{50}[^\s|])\n *(?![\s>#|*+`-]|\d+[.)] )")


class ShopMarkdown(MarkdownIt):
    def __init__(self, hosts: frozenset[str]) -> None:
        super().__init__("js-default", {"html": False, "breaks": True, "maxNesting": 12})
        self.disable("image")
        self.hosts = hosts

    def validateLink(self, url: str) -> bool:
        if absolute := ABSOLUTE_LINK.match(url):
            return absolute[1].lower() in self.hosts
        return LOCAL_LINK.match(url) is not None


@lru_cache(maxsize=256)
def _parser(hosts: frozenset[str]) -> ShopMarkdown:
    return ShopMarkdown(hosts)


def render_markdown(text: str, shop: Shop) -> SafeString:
    return SafeString(_parser(shop.own_hosts).render(text))


def unwrapped(text: str) -> str:
    """Every line break is shown, as an address needs. But a long line was only wrapped by an editor."""
    return text if "```" in text else WRAPPED.sub(" ", text)
