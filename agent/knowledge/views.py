"""The public help pages, to which answers link."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone, translation
from django.views.decorators.http import require_safe

from agent.knowledge.models import Article
from orders.shops.actor import Actor
from orders.shops.models import Shop


@require_safe
def article_list(request: HttpRequest, shop_slug: str) -> HttpResponse:
    reader = _anyone(shop_slug)
    articles = Article.objects.visible_to(reader).select_related("shop").defer("body").order_by("title")
    return _page(request, reader.shop, "knowledge/public_list.html", articles=articles)


@require_safe
def article(request: HttpRequest, shop_slug: str, slug: str) -> HttpResponse:
    reader = _anyone(shop_slug)
    found = get_object_or_404(Article.objects.visible_to(reader), slug=slug)
    return _page(request, reader.shop, "knowledge/public_article.html", article=found)


def _anyone(shop_slug: str) -> Actor:
    """These pages are the same for all. Staff read staff-only articles in the console."""
    return Actor.for_visitor(get_object_or_404(Shop, slug=shop_slug), 0)


def _page(request: HttpRequest, shop: Shop, template: str, **context: Any) -> HttpResponse:
    with translation.override(shop.language), timezone.override(shop.zone):
        return render(request, template, {"shop": shop, **context})
