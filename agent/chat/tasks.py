from agent.chat import codes, emails, search
from orders.shops.background import periodic


@periodic(15)
def send_sign_in_codes() -> None:
    codes.send_due_codes()


@periodic(15)
def send_chat_emails() -> None:
    emails.send_due_emails()


@periodic(30)
def index_conversations() -> None:
    search.index_messages()


@periodic(3600)
def forget_sign_in_codes() -> None:
    codes.forget_old_codes()
