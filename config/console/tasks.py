from config.console.privacy.retention import (
    delete_ended_sign_ins,
    delete_old_conversations,
    shops_with_old_conversations,
)
from orders.shops.background import periodic


@periodic(15 * 60)
def sweep_expired() -> None:
    delete_ended_sign_ins()
    for shop, days in shops_with_old_conversations():
        delete_old_conversations(shop, days)
