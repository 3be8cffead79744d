from celery import shared_task
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.utils import translation

from orders.shops.models import User


@shared_task
def send_password_link(user_id: int, language: str) -> None:
    from orders.shops.accounts import link_days, password_link  # That module starts this task.

    user = User.objects.get(pk=user_id)
    with translation.override(language):
        text = render_to_string(
            "console/email/password.txt", {"link": password_link(user), "days": link_days()}
        )
    subject, _, body = text.strip().partition("\n")
    send_mail(subject, body.strip() + "\n", None, [user.email])
