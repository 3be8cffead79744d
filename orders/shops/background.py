"""The database row is the queue: a message only wakes a worker, and a sweep finds the rest."""

from collections.abc import Callable
from typing import Any

from celery import Task, current_app, shared_task
from django.db import transaction


def periodic(seconds: float) -> Callable[[Callable[[], None]], "Task[[], None]"]:
    """Make a function in a `tasks` module a task that runs on a schedule."""

    def schedule(function: Callable[[], None]) -> "Task[[], None]":
        name = f"{function.__module__}.{function.__name__}"
        entry = {"task": name, "schedule": seconds, "options": {"expires": max(seconds, 30)}}
        current_app.conf.beat_schedule[name] = entry
        return shared_task(function)

    return schedule


def wake(task: "Task[Any, Any]", *ids: int | str) -> None:
    """Start a task once the transaction commits. A broker outage must not fail what was saved."""
    transaction.on_commit(lambda: task.delay(*ids), robust=True)
