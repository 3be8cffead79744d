"""The Celery worker and schedule that run inside the web process when there is no Redis."""

import threading

from celery.beat import Scheduler, Service

from config.celery import app

WORKER_THREADS = 4


def start_embedded_worker() -> None:
    # Daemon threads: every task survives being cut off, because its row is the queue.
    app.loader.import_default_modules()
    worker = app.WorkController(
        pool_cls="threads",
        concurrency=WORKER_THREADS,
        prefetch_multiplier=0,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    threading.Thread(target=worker.start, name="celery-worker", daemon=True).start()
    threading.Thread(
        target=Service(app, scheduler_cls=Scheduler).start, name="celery-beat", daemon=True
    ).start()
