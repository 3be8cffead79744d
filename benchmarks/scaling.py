"""Chat turns a second on one web process and on several, with PostgreSQL and Redis.

The load, the scripted model, the database and the servers all share this machine. With few cores, the
machine is the limit, and CPU per turn says more about what another machine would add.
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import aiohttp
import psutil

from benchmarks.turns.contenders import OPEN_SHOP, start_module
from benchmarks.turns.model import ORDER_NUMBER, QUESTION, REPLY
from tests.installation import Installation
from tests.services import RedisServer, new_database, running_postgres

TURNS_PER_CHAT = 5
STREAM = {"Accept": "text/event-stream"}


def cpu_seconds(pids):
    """With their children, living or ended: PostgreSQL has a process for each connection."""
    total = 0
    for parent in map(psutil.Process, pids):
        for process in (parent, *parent.children()):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
    return total


async def converse(http, token, urls):
    """Each message goes to the next process, as behind a proxy with no sticky sessions."""
    headers = {"Authorization": f"Bearer {token}"}
    async with http.post(f"{urls[0]}/api/agent/conversations", headers=headers) as response:
        path = f"/api/agent/conversations/{(await response.json())['id']}/messages"
    for turn in range(TURNS_PER_CHAT):
        url = urls[turn % len(urls)] + path
        async with http.post(url, json={"content": QUESTION}, headers=headers | STREAM) as response:
            done = (await response.text()).rpartition("event: done")[2]
        assert REPLY in done, done
        assert '"ok":true' in done, done


async def sample(tokens, urls, parts, seconds):
    def used():
        own = sum(psutil.Process().cpu_times()[:2])
        return {name: cpu_seconds(pids) for name, pids in parts.items()} | {"load": own}

    async def customer(number, token):
        first, turns = number % len(urls), 0
        while time.perf_counter() - start < seconds:
            await converse(http, token, urls[first:] + urls[:first])
            turns += TURNS_PER_CHAT
        return turns

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), raise_for_status=True) as http:
        before, start = used(), time.perf_counter()
        turns = sum(await asyncio.gather(*(customer(*each) for each in enumerate(tokens))))
        elapsed = time.perf_counter() - start
    costs = {name: 1000 * (after - before[name]) / turns for name, after in used().items()}
    return {"turns/s": turns / elapsed, **costs, "cores busy": sum(costs.values()) * turns / elapsed / 1000}


def measure(options, stack):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    database = new_database(stack.enter_context(running_postgres()))
    [postgres] = psutil.Process().children()
    redis = stack.enter_context(RedisServer())
    model = start_module(stack.enter_context(Installation(folder / "model")), "benchmarks.turns.model")
    settings = {"DATABASE_URL": database, "REDIS_URL": redis.url, "OPENAI_BASE_URL": f"{model.url}/v1"}
    ours = stack.enter_context(Installation(folder, COUNTERSIGN_MESSAGES_PER_MINUTE="100000", **settings))
    ours.run("migrate")
    tokens = ours.python(OPEN_SHOP.format(customers=options.customers, order=ORDER_NUMBER)).split()[1::2]
    webs = [ours.serve() for _ in range(options.processes)]
    others = {"PostgreSQL": [postgres.pid], "Redis": [redis.process.pid], "model": [model.popen.pid]}

    samples = {count: [] for count in range(1, options.processes + 1)}
    for _ in range(options.rounds + 1):
        for count, taken in samples.items():
            # A process hears the others' events through Redis, so one that is left out must be paused.
            idle = [psutil.Process(web.popen.pid) for web in webs[count:]]
            for process in idle:
                process.suspend()
            parts = {"web": [web.popen.pid for web in webs[:count]], **others}
            taken.append(
                asyncio.run(sample(tokens, [web.url for web in webs[:count]], parts, options.seconds))
            )
            for process in idle:
                process.resume()
                while process.cpu_percent(0.2) > 20:  # It catches up on those events.
                    pass
    return {
        count: {name: statistics.median(one[name] for one in taken[1:]) for name in taken[0]}
        for count, taken in samples.items()
    }


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--customers", type=int, default=32, help="at once, each in a shop of their own")
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--rounds", type=int, default=3, help="after one to warm up")
    options = parser.parse_args()
    if min(vars(options).values()) <= 0:
        parser.error("every option must be above zero")
    with ExitStack() as stack:
        medians = measure(options, stack)
    print(f"{os.cpu_count()} cores, shared by everything. From web to load: ms of CPU per turn.\n")
    print(f"{'processes':>10}" + "".join(f"{name:>12}" for name in [*medians[1], "growth"]))
    for count, row in medians.items():
        figures = [*row.values(), row["turns/s"] / medians[1]["turns/s"]]
        print(f"{count:>10}" + "".join(f"{figure:12.2f}" for figure in figures))


if __name__ == "__main__":
    main()
