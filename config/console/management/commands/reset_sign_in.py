from argparse import ArgumentParser
from typing import Any

from allauth.mfa.models import Authenticator
from django.db import transaction

from orders.shops import audit
from orders.shops.accounts import password_link
from orders.shops.actor import Actor
from orders.shops.commands import Command as BaseCommand
from orders.shops.errors import NotFound
from orders.shops.models import User
from orders.shops.text import storable


class Command(BaseCommand):
    help = "For staff who are locked out: remove their password and two-factor sign-in, and print a new link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email", type=storable)

    def handle(self, *args: Any, **options: Any) -> str:
        user = User.objects.filter(email=options["email"].strip().lower()).first()
        if user is None:
            raise NotFound(f"There is no staff login for “{options['email']}”.")
        with transaction.atomic():
            Authenticator.objects.filter(user=user).delete()
            user.set_unusable_password()
            user.save(update_fields=["password"])
            for member in user.memberships.all():
                audit.record("sign_in.reset", actor=Actor.system(member.shop), target=member)
        return password_link(user)
