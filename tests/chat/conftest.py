import re

import pytest
from django.test import Client

from agent.conversations import add_message, start_conversation
from agent.models import Message


class Widget:
    """The calls that the widget's frame makes: JSON, a bearer token, and no cookies."""

    def __init__(self, slug, capture, address="203.0.113.1"):
        self.slug, self.capture, self.address, self.token = slug, capture, address, ""

    def call(self, path, **body):
        client = Client(enforce_csrf_checks=True, REMOTE_ADDR=self.address)
        headers = {"Authorization": f"Bearer {self.token}"}
        with self.capture(execute=True):
            response = client.post(f"/chat/{self.slug}/{path}", body, "application/json", headers=headers)
        assert not response.cookies
        self.token = response.json().get("token", self.token)
        return response


@pytest.fixture
def new_widget(shop, django_capture_on_commit_callbacks):
    return lambda slug="acme", **options: Widget(slug, django_capture_on_commit_callbacks, **options)


@pytest.fixture
def widget(new_widget):
    return new_widget()


@pytest.fixture
def mailed_code(mailoutbox):
    return lambda: re.search(r"\d{6}", mailoutbox[-1].body)[0]


@pytest.fixture
def make_chat():
    def make(actor, *said):
        conversation = start_conversation(actor)
        conversation.update(title=said[0][:120] if said else "")
        for content in said:
            add_message(conversation, Message.Role.USER, content)
        return conversation

    return make
