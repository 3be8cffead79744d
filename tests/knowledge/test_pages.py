import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from agent.knowledge.articles import save_article
from agent.knowledge.help import search_help
from agent.knowledge.models import Article, UnansweredQuestion
from orders.shops.models import AuditEntry
from tests.factories import api_client, as_customer, console_client, make_staff

pytestmark = pytest.mark.usefixtures("no_model")


@pytest.fixture
def console(support):
    return console_client(support)


def url(name, *arguments):
    return reverse(f"admin:help_{name}", args=arguments)


def upload(console, fields=None, **contents):
    files = [SimpleUploadedFile(f"{name}.md", content) for name, content in contents.items()]
    return console.post(url("upload"), {"documents": files, **(fields or {})}, follow=True)


def test_public_pages_show_only_this_shops_public_articles(returns, playbook, other_shop, client, console):
    assert "Returns" in client.get("/help/acme/").text
    assert "Playbook" not in client.get("/help/acme/").text
    assert "Returns" not in client.get("/help/rival/").text
    for path in ("/help/acme/playbook/", "/help/rival/returns/", "/help/nobody/", "/help/acme/a%00b/"):
        assert client.get(path).status_code == console.get(path).status_code == 404


def test_an_articles_text_stays_text(owner, client):
    body = (
        "## <script>a()</script>\n\n<img src=x> ![](https://collect.invalid/a.png) [b](javascript:c())\n\n"
        "## More\n\nSee [the list][all].\n\n[all]: /help/acme/"
    )
    article = save_article(actor=owner, title="<b>Größen</b>", body=body)

    page = client.get(article.get_absolute_url()).text

    assert not any(markup in page for markup in ("<script", "<img", "<b>", 'href="https', 'href="java'))
    assert '<a href="/help/acme/">the list</a>' in page


def test_staff_write_edit_and_delete_an_article(console, returns):
    console.post(url("article_add"), {"title": "Returns", "body": "For trade buyers."})
    article = Article.objects.get(slug="returns-2")
    form = console.get(url("article_edit", article.pk)).context["form"].initial
    console.post(url("article_edit", article.pk), form | {"title": "Trade", "staff_only": "on"})

    assert "For trade buyers." in console.get(url("articles"), {"q": "trade"}).text
    assert Article.objects.get(slug="returns-2", title="Trade").staff_only
    assert console.get(url("article_delete", article.pk)).status_code == 405

    console.post(url("article_delete", article.pk))

    assert list(Article.objects.all()) == [returns]
    actions = AuditEntry.objects.filter(target_id=article.pk).order_by("pk").values_list("action", flat=True)
    assert list(actions) == ["article.added", "article.changed", "article.deleted"]


def test_a_second_editor_is_warned_and_keeps_their_text(console, returns, owner):
    opened = console.get(url("article_edit", returns.pk)).context["form"].initial
    save_article(actor=owner, article_id=returns.pk, title="Returns", body="Theirs.")

    warned = console.post(url("article_edit", returns.pk), opened | {"body": "Mine."})
    assert "Someone changed" in warned.text
    assert Article.objects.get().body == "Theirs."

    console.post(url("article_edit", returns.pk), warned.context["form"].data)
    assert Article.objects.get().body == "Mine."


def test_a_refused_article_comes_back_with_its_text(console):
    page = console.post(url("article_add"), {"title": "Fees", "body": "## Just a heading"}).text

    assert "only headings" in page
    assert "## Just a heading" in page


def test_uploads_are_all_or_nothing_and_replace_only_on_request(console):
    assert "bad.md: The file is empty." in upload(console, fees=b"None.", bad=b"").text
    assert "required" in upload(console).text
    assert not Article.objects.exists()

    upload(console, fees=b"None.")
    assert "would replace" in upload(console, hours=b"Nine to five.", fees=b"Some.").text
    assert Article.objects.get().body == "None."

    upload(console, {"replace": "on"}, fees=b"Some.")
    assert Article.objects.get().body == "Some."


def test_a_question_becomes_an_article_or_is_dismissed(console, visitor):
    search_help(visitor, "Do you gift wrap?")
    search_help(visitor, "<i>spam</i>")
    wrap, spam = UnansweredQuestion.objects.order_by("pk")
    assert "&lt;i&gt;spam" in console.get(url("questions")).text

    write = f"{url('article_add')}?topic={wrap.topic}"
    console.post(write, console.get(write).context["form"].initial | {"body": "Yes, for free."})
    console.post(url("question_close"), {"topic": spam.topic})

    assert search_help(visitor, "gift wrapping")["passages"][0]["text"] == "Yes, for free."
    assert not UnansweredQuestion.objects.exists()


def test_other_shops_and_customers_reach_nothing_in_the_console(playbook, other_shop, visitor, ada, client):
    search_help(visitor, "Is zebra print back?")
    topic = {"topic": UnansweredQuestion.objects.get().topic}
    rival = console_client(make_staff(other_shop, "owner"))

    assert rival.get(url("article", playbook.pk)).status_code == 404
    for name in ("article_edit", "article_delete"):
        assert rival.post(url(name, playbook.pk), {"title": "Mine", "body": "Mine."}).status_code == 404
    rival.post(url("question_close"), topic)
    for name in ("articles", "questions", "article_add", "upload"):
        page = rival.get(url(name), topic | {"q": "safe combination"}).text
        assert not any(secret in page for secret in ("Playbook", "4711", "zebra"))
        assert client.get(url(name)).status_code == 302
    assert api_client(as_customer(ada)).get(url("article", playbook.pk)).status_code == 302
    assert (Article.objects.get().title, UnansweredQuestion.objects.count()) == ("Playbook", 1)
