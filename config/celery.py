import os
from typing import Any

from celery import Celery
from celery.signals import worker_init

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings.server")

app = Celery("countersign")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


@worker_init.connect
def leave_held_messages_to_the_sweep(**kwargs: Any) -> None:
    """kombu puts them back as it closes a connection. If Redis has just gone, that kills the worker."""
    from kombu.transport.redis import QoS

    QoS.restore_at_shutdown = False
