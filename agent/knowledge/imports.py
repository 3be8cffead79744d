"""Turns documents into articles, and updates the articles that the same files made before."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agent.knowledge.articles import lock_articles, save_article
from agent.knowledge.documents import Document, read_document
from agent.knowledge.models import Article
from orders.shops.actor import ALL_STAFF, Actor
from orders.shops.errors import Conflict, Invalid
from orders.shops.text import storable


class Replace(Enum):
    """When a changed file may replace the article that came from a file of its name."""

    NEVER = auto()
    UNLESS_EDITED = auto()
    ALWAYS = auto()


class Outcome(Enum):
    ADDED = gettext_lazy("Added “%(title)s” from %(file)s.")
    UPDATED = gettext_lazy("Updated “%(title)s” from %(file)s.")
    UNCHANGED = gettext_lazy("“%(title)s” is already up to date with %(file)s.")


@dataclass(frozen=True)
class Imported:
    article: Article
    outcome: Outcome
    warning: str

    def __str__(self) -> str:
        done = self.outcome.value % {"title": self.article.title, "file": self.article.source_name}
        hidden = _("It is staff-only.") if self.article.staff_only else ""
        return " ".join(filter(None, [done, hidden, self.warning]))


def import_documents(
    *, actor: Actor, files: Iterable[tuple[str, bytes]], staff_only: bool, replace: Replace
) -> list[Imported]:
    """All of the files, each a name and its content, or none of them."""
    actor.require_role(ALL_STAFF)
    documents, problems = dict[str, Document](), []
    for name, data in files:
        try:
            if name in documents:
                raise Invalid(_("Two files are named %(file)s. Rename one.") % {"file": name})
            documents[name] = read_document(storable(name), data)
        except Invalid as problem:
            problems.append(str(problem))
    if problems:
        raise Invalid("\n".join([_("Nothing was imported."), *problems]))
    with transaction.atomic():
        lock_articles(actor)
        return [_import(actor, document, staff_only, replace) for document in documents.values()]


def _import(actor: Actor, document: Document, staff_only: bool, replace: Replace) -> Imported:
    digest, staff_only = _digest(document), staff_only or document.staff_only
    earlier = Article.objects.visible_to(actor).filter(source_name=document.name).first()
    content: Document | Article = document
    if earlier:
        is_edited = _digest(earlier) != earlier.source_digest
        if digest == earlier.source_digest and not (is_edited and replace is Replace.ALWAYS):
            if earlier.staff_only or not staff_only:
                return Imported(earlier, Outcome.UNCHANGED, document.warning)
            content = earlier
        elif replace is Replace.NEVER or (is_edited and replace is Replace.UNLESS_EDITED):
            problem = _("Nothing was imported. %(file)s would replace “%(title)s”.")
            if is_edited:
                problem += " " + _("That article was edited in the console.")
            raise Conflict(problem % {"file": document.name, "title": earlier.title})
    article = save_article(
        actor=actor,
        title=content.title,
        body=content.body,
        # Only a person in the editor makes a staff-only article public.
        staff_only=staff_only or (earlier is not None and earlier.staff_only),
        article_id=earlier.pk if earlier else None,
    )
    article.source_name, article.source_digest = document.name, digest
    article.save(update_fields=["source_name", "source_digest"])
    return Imported(article, Outcome.UPDATED if earlier else Outcome.ADDED, document.warning)


def _digest(content: Document | Article) -> str:
    return hashlib.sha256(f"{content.title}\n{content.body}".encode()).hexdigest()
