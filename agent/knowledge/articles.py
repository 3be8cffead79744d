"""Writing, importing and deleting help articles."""

import re
from datetime import datetime
from itertools import chain, count

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _

from agent.knowledge.models import MAX_TITLE_CHARACTERS, Article, Passage, SearchState
from agent.knowledge.sections import split_sections
from agent.knowledge.tasks import update_search
from orders.shops import audit
from orders.shops.actor import ALL_STAFF, Actor
from orders.shops.background import wake
from orders.shops.errors import Conflict, Invalid, NotFound
from orders.shops.text import storable

MAX_BODY_CHARACTERS = 500_000


def article_by_id(actor: Actor, article_id: int) -> Article:
    if article := Article.objects.visible_to(actor).filter(pk=article_id).first():
        return article
    raise NotFound(_("There is no such article."))


def save_article(
    *,
    actor: Actor,
    title: str,
    body: str,
    staff_only: bool = False,
    article_id: int | None = None,
    seen_at: datetime | None = None,
) -> Article:
    """Add an article, or change the one with this id. `seen_at` is the version that the editor began from."""
    actor.require_role(ALL_STAFF)
    title, body, passages = checked_article(title, body)
    with transaction.atomic():
        lock_articles(actor)
        if article_id is None:
            article = Article(shop=actor.shop, slug=_free_slug(actor, title))
        else:
            article = article_by_id(actor, article_id)
        if seen_at and seen_at != article.updated_at:
            raise Conflict(_("Someone changed this article meanwhile. Save again to replace their version."))
        article.title, article.body, article.staff_only = title, body, staff_only
        article.updated_at = timezone.now()
        article.save()
        Passage.objects.filter(article=article).delete()
        for passage in passages:
            passage.article, passage.shop = article, actor.shop
            passage.staff_only, passage.updated_at = staff_only, article.updated_at
        Passage.objects.bulk_create(passages, batch_size=500)
        action = "article.added" if article_id is None else "article.changed"
        audit.record(action, actor=actor, target=article, staff_only=staff_only)
        wake(update_search, actor.shop.pk)
    return article


def delete_article(*, actor: Actor, article_id: int) -> None:
    actor.require_role(ALL_STAFF)
    with transaction.atomic():
        lock_articles(actor)
        article = article_by_id(actor, article_id)
        audit.record("article.deleted", actor=actor, target=article)
        article.delete()


def checked_article(title: str, body: str) -> tuple[str, str, list[Passage]]:
    """The title and text as they are stored, and their passages."""
    title, body = " ".join(storable(title).split()), re.sub(r"\r\n?", "\n", storable(body)).strip()
    if not 0 < len(title) <= MAX_TITLE_CHARACTERS:
        raise Invalid(_("A title needs 1 to %(limit)d characters.") % {"limit": MAX_TITLE_CHARACTERS})
    check_length(len(body))
    passages = [
        Passage(title=title, heading=" › ".join(section.path), anchor=section.anchor, text=text)
        for section in split_sections(body)
        for text in section.passages()
    ]
    if not passages:
        raise Invalid(_("There is no text, or only headings."))
    return title, body, passages


def check_length(characters: int) -> None:
    if characters > MAX_BODY_CHARACTERS:
        problem = _("The text is longer than %(limit)s characters. Split it into several articles.")
        raise Invalid(problem % {"limit": f"{MAX_BODY_CHARACTERS:,}"})


def lock_articles(actor: Actor) -> None:
    """One writer per shop, so that two cannot take the same slug or import the same file."""
    SearchState.objects.select_for_update().get_or_create(shop=actor.shop)


def _free_slug(actor: Actor, title: str) -> str:
    base = slugify(title, allow_unicode=True)[:70] or "article"
    taken = set(
        Article.objects.visible_to(actor).filter(slug__startswith=base).values_list("slug", flat=True)
    )
    return next(slug for slug in chain([base], (f"{base}-{n}" for n in count(2))) if slug not in taken)
