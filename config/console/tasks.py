from config.console.privacy.retention import delete_ended_sign_ins, delete_old_conversations
from orders.shops.background import periodic
from orders.shops.models import Shop


@periodic(15 * 60)
def sweep_expired() -> None:
    delete_ended_sign_ins()
    for shop in Shop.objects.all():
        if days := shop.conversation_retention_days:
            delete_old_conversations(shop, days)
