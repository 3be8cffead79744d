"""The console's pages for articles and for the questions that none answered."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from agent.knowledge.articles import article_by_id, delete_article, save_article
from agent.knowledge.documents import MAX_FILE_BYTES
from agent.knowledge.forms import ArticleForm, UploadForm
from agent.knowledge.imports import Replace, import_documents
from agent.knowledge.models import MAX_TITLE_CHARACTERS, Article
from agent.knowledge.questions import close_topic, open_topics
from orders.shops.actor import Actor
from orders.shops.console import MenuItem, Section, site
from orders.shops.errors import Conflict, Invalid
from orders.shops.forms import refusals_shown_in
from orders.shops.text import storable

PAGE_ROWS = 50

site.menu += [
    MenuItem(Section.RECORDS, gettext_lazy("Help articles"), "menu_book", "admin:help_articles", position=70),
    MenuItem(
        Section.INSIGHT, gettext_lazy("Unanswered questions"), "help", "admin:help_questions", position=70
    ),
]


@site.page("help/articles/", "help_articles")
def list_articles(request: HttpRequest, actor: Actor) -> HttpResponse:
    from agent.knowledge.help import search_help  # It brings numpy, which no command should wait for.

    query = storable(request.GET.get("q", "")).strip()
    articles = Article.objects.visible_to(actor).defer("body").order_by("title", "pk")
    return site.render(
        request,
        "knowledge/articles.html",
        title=_("Help articles"),
        page=Paginator(articles, PAGE_ROWS).get_page(request.GET.get("page")),
        query=query,
        passages=search_help(actor, query)["passages"] if query else [],
    )


@site.page("help/articles/<int:article_id>/", "help_article")
def read_article(request: HttpRequest, actor: Actor, article_id: int) -> HttpResponse:
    article = article_by_id(actor, article_id)
    return site.render(request, "knowledge/article.html", title=article.title, article=article)


@site.page("help/articles/add/", "help_article_add")
def add_article(request: HttpRequest, actor: Actor) -> HttpResponse:
    asked = open_topics(actor).filter(topic=storable(request.GET.get("topic", ""))).first()
    initial = {"title": asked["question"][:MAX_TITLE_CHARACTERS]} if asked else {}
    form = ArticleForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_shown_in(form):
            article = save_article(actor=actor, **form.cleaned_data)
            if asked and not article.staff_only:
                close_topic(actor=actor, topic=asked["topic"])
            return _saved(request, article)
    return site.render(request, "knowledge/edit.html", title=_("Write an article"), form=form, asked=asked)


@site.page("help/articles/<int:article_id>/edit/", "help_article_edit")
def edit_article(request: HttpRequest, actor: Actor, article_id: int) -> HttpResponse:
    article = article_by_id(actor, article_id)
    version = {"seen_at": article.updated_at.isoformat()}
    initial = {"title": article.title, "body": article.body, "staff_only": article.staff_only}
    form = ArticleForm(request.POST or None, initial=initial | version)
    if form.is_valid():
        try:
            return _saved(request, save_article(actor=actor, article_id=article_id, **form.cleaned_data))
        except (Invalid, Conflict) as problem:
            if isinstance(problem, Conflict):  # They have now been told, so the next save goes through.
                form = ArticleForm(request.POST.dict() | version)
            form.add_error(None, str(problem))
    return site.render(request, "knowledge/edit.html", title=_("Edit article"), form=form, article=article)


def _saved(request: HttpRequest, article: Article) -> HttpResponse:
    messages.success(request, _("Saved. The agent answers from it from now on."))
    return redirect("admin:help_article", article.pk)


@site.page("help/articles/<int:article_id>/delete/", "help_article_delete")
@require_POST
def remove_article(request: HttpRequest, actor: Actor, article_id: int) -> HttpResponse:
    delete_article(actor=actor, article_id=article_id)
    messages.success(request, _("The article was deleted."))
    return redirect("admin:help_articles")


@site.page("help/articles/upload/", "help_upload")
def upload_documents(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        try:
            results = import_documents(
                actor=actor,
                files=((file.name, file.read(MAX_FILE_BYTES + 1)) for file in form.cleaned_data["documents"]),
                staff_only=form.cleaned_data["staff_only"],
                replace=Replace.ALWAYS if form.cleaned_data["replace"] else Replace.NEVER,
            )
        except Invalid as problems:
            for problem in str(problems).split("\n"):
                form.add_error("documents", problem)
        except Conflict as conflict:
            form.add_error("documents", f"{conflict} " + _("Rename the file, or tick “Replace” below."))
        else:
            for result in results:
                messages.add_message(
                    request, messages.WARNING if result.warning else messages.SUCCESS, str(result)
                )
            return redirect("admin:help_articles")
    return site.render(request, "knowledge/upload.html", title=_("Upload documents"), form=form)


@site.page("help/questions/", "help_questions")
def list_questions(request: HttpRequest, actor: Actor) -> HttpResponse:
    page = Paginator(open_topics(actor), PAGE_ROWS).get_page(request.GET.get("page"))
    return site.render(request, "knowledge/questions.html", title=_("Unanswered questions"), page=page)


@site.page("help/questions/close/", "help_question_close")
@require_POST
def dismiss_question(request: HttpRequest, actor: Actor) -> HttpResponse:
    close_topic(actor=actor, topic=storable(request.POST.get("topic", "")))
    return redirect("admin:help_questions")
