"""Runs inside the installation under test, and prints JSON."""

import json

from django.conf import settings
from django.db.models import Exists, OuterRef

from agent.models import Conversation, Message
from benchmarks.shop import generate_orders
from orders.importers.writer import save_orders
from orders.models import Order
from orders.shops.models import Shop
from tests import factories

HISTORY_LINES = 400


def add_owner_and_history():
    owner = factories.make_staff(Shop.objects.get(), "owner")
    save_orders(owner, generate_orders(HISTORY_LINES), wait=True)
    print(json.dumps(factories.console_client(owner).cookies[settings.SESSION_COOKIE_NAME].value))


def read_records():
    answers = Message.objects.filter(run=OuterRef("run"), role=Message.Role.ASSISTANT)
    asked = Message.objects.filter(role=Message.Role.USER).annotate(answered=Exists(answers))
    said = {}
    for chat_id, message_id in Message.objects.order_by("id").values_list("conversation", "id"):
        said.setdefault(str(chat_id), []).append(message_id)
    records = {
        "asked": list(asked.values_list("content", "answered")),
        "said": said,
        "still_running": Conversation.objects.filter(is_running=True).count(),
        "imported": list(Order.objects.filter(number__startswith="U").values_list("number", flat=True)),
    }
    print(json.dumps(records))
