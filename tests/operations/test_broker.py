from contextlib import suppress

from kombu import Connection, Exchange, Queue
from kombu.common import ignore_errors
from kombu.transport.redis import QoS

from config.celery import leave_held_messages_to_the_sweep


def test_a_worker_that_holds_a_message_can_close_its_connection_to_a_dead_redis(redis_server, monkeypatch):
    monkeypatch.setattr(QoS, "restore_at_shutdown", True)
    leave_held_messages_to_the_sweep()
    connection = Connection(redis_server.url)
    tasks = connection.SimpleQueue("tasks")
    tasks.put("held")
    tasks.get(timeout=10)
    # Like a worker, it also listens for broadcasts, and is waiting for its next task.
    connection.Consumer(Queue("control", Exchange("all", "fanout"), auto_delete=True), no_ack=True).consume()
    with suppress(tasks.Empty):
        tasks.get(timeout=0.1)
    redis_server.kill()

    # What Celery does before it reconnects.
    with suppress(Exception):
        connection.collect(socket_timeout=1)
    ignore_errors(connection, connection.close)

    assert not connection.connected
