from django.db.models import QuerySet

from orders.shops.models import Member


def active_members() -> QuerySet[Member]:
    return Member.objects.filter(is_active=True, user__is_active=True).select_related("shop", "user")
