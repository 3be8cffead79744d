from html import unescape

from django.urls import reverse

from approvals.pages.review import refund_url


def read(client, name, *arguments, **query):
    response = client.get(reverse(f"admin:{name}", args=arguments), query)
    assert response.status_code == 200
    return response


def text_of(response):
    return unescape(response.text)


def act(client, refund, action, query="", **fields):
    data = {"action": action, "digest": refund.digest, **fields}
    return client.post(refund_url(refund) + query, data, follow=True)


def offered(client, refund):
    return [action.name for action in client.get(refund_url(refund)).context["actions"]]


def ended_at(response):
    return response.redirect_chain[-1][0]
