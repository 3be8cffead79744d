"""The console's pages for articles and for the questions that none answered."""

from django.http import HttpRequest, HttpResponse

from agent.knowledge.articles import article_by_id
from orders.shops.actor import Actor
from orders.shops.console import site


@site.page("help/articles/<int:article_id>/", "help_article")
def read_article(request: HttpRequest, actor: Actor, article_id: int) -> HttpResponse:
    article = article_by_id(actor, article_id)
    return site.render(request, "knowledge/article.html", title=article.title, article=article)
