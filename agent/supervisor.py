"""The runs of this process. Each is a task apart from any response, so a closed tab does not stop it."""

import asyncio
import contextvars
import logging

from django.conf import settings
from django.utils import timezone, translation

from agent import current_run_id
from agent.loop import execute
from agent.runs import LeaseLost, LiveRun, claim_abandoned_runs, renew_leases
from agent.threads import in_db_thread

log = logging.getLogger(__name__)

_running: dict[asyncio.Task[None], LiveRun] = {}


def launch(live: LiveRun) -> None:
    # An empty context, or the task would inherit its request's executor, which ends with the response.
    task = asyncio.create_task(_work(live), context=contextvars.Context())
    _running[task] = live
    task.add_done_callback(_running.pop)


async def _work(live: LiveRun) -> None:
    current_run_id.set(live.run.pk)
    translation.activate(live.actor.shop.language)
    try:
        if following := await execute(live):
            launch(following)
    except LeaseLost:
        log.info("The run was ended or resumed elsewhere.")
    except Exception:
        log.exception("The run broke off, and will be resumed.")
        await in_db_thread(renew_leases, [live.run.lease_holder], until=timezone.now())


async def supervise() -> None:
    """Keep our leases, and resume the runs of processes that died."""
    while True:
        try:
            if _running:
                await in_db_thread(renew_leases, _lease_holders())
            for live in await in_db_thread(claim_abandoned_runs):
                launch(live)
        except Exception:
            log.exception("Runs could not be supervised.")
        await asyncio.sleep(min(settings.SWEEP_SECONDS, settings.LEASE_SECONDS / 3))


async def hand_on_runs(grace_seconds: float) -> None:
    """At shutdown: let runs finish, and leave the rest for another process to resume at once."""
    if _running:
        await asyncio.wait(list(_running), timeout=grace_seconds)
    holders = _lease_holders()
    for task in list(_running):
        task.cancel()
    if holders:
        await in_db_thread(renew_leases, holders, until=timezone.now())


def _lease_holders() -> list[str]:
    return [live.run.lease_holder for live in _running.values()]
