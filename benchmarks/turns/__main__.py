"""A chat turn on the real server, beside openai-agents: two model calls, one tool, a reply in 40 chunks."""

import argparse
import asyncio
import resource
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import aiohttp

from benchmarks.turns.contenders import ChatPage, Countersign, Peer, start_module
from tests.installation import Installation

CHATS_PER_SAMPLE = 10  # The system counts CPU in steps of 10 ms, so a sample is several turns.
TOOLS = 6
PARTS = ("cpu", "paced", "crowd", "idle")


class Bench:
    def __init__(self, http, model, contenders, options):
        self.http, self.model, self.contenders, self.options = http, model, contenders, options

    async def tell_model(self, path, **body):
        async with self.http.post(f"{self.model.url}/{path}", json=body) as response:
            return await response.json()

    async def check_work(self, contender, turns, history):
        """Each turn found the order, offered every tool and sent the whole history."""
        seen, wanted = await self.tell_model("seen"), [[4 + 4 * history, TOOLS, True]] * turns
        assert seen == wanted, f"{contender.name} did other work: {seen[:3]}, not {wanted[:3]}"

    async def with_history(self):
        await self.tell_model("pace", delay=0, gap=0)
        chats = {}
        for contender in self.contenders:
            chats[contender] = await contender.open_chats(CHATS_PER_SAMPLE)
            for chat in chats[contender] * self.options.history:
                await contender.take_turn(chat)
            contender.mark()
        await self.tell_model("seen")
        return chats

    async def cpu_per_turn(self, chats, gap, rounds):
        await self.tell_model("pace", delay=0, gap=gap)
        samples = {contender: [] for contender in self.contenders}
        for _ in range(rounds):
            for contender in self.contenders:
                before = contender.cpu_seconds()
                for chat in chats[contender]:
                    await contender.take_turn(chat)
                await asyncio.sleep(0.005)  # Django closes the last request.
                samples[contender].append(1000 * (contender.cpu_seconds() - before) / CHATS_PER_SAMPLE)
                await self.check_work(contender, CHATS_PER_SAMPLE, self.options.history)
                contender.rewind()
        pacing = f"{gap * 1000:.0f} ms between chunks" if gap else "chunks at once"
        title = f"Server CPU per turn, {self.options.history} earlier turns, {pacing}"
        report(title, {one: statistics.mean(values) for one, values in samples.items()}, "ms")

    async def crowd(self):
        await self.tell_model("pace", delay=1, gap=0)
        samples = {contender: [] for contender in self.contenders}
        for _ in range(3):
            for contender in self.contenders:
                chats = await contender.open_chats(self.options.customers)
                start = time.perf_counter()
                await asyncio.gather(*map(contender.take_turn, chats))
                samples[contender].append(time.perf_counter() - start)
                await self.check_work(contender, len(chats), history=0)
                close(chats)
        title = f"{self.options.customers} customers at once, 1 s a model call (2 s is the least possible)"
        report(title, {one: statistics.median(values) for one, values in samples.items()}, "s")

    async def idle(self):
        ours = next(one for one in self.contenders if isinstance(one, Countersign))
        chats = await ours.open_chats(self.options.idle)
        print(f"\n{self.options.idle} idle open chats\n  before: {held_by(ours.process)}")
        await asyncio.gather(*map(ours.watch, chats))
        before = ours.cpu_seconds()
        await asyncio.sleep(30)
        print(f"  open:   {held_by(ours.process)}, {(ours.cpu_seconds() - before) / 30:.1%} of a core")
        close(chats)


def close(chats):
    for chat in chats:
        if chat.watched:
            chat.watched.close()


def held_by(process):
    connections = sum(file.path.endswith(".sqlite3-wal") for file in process.open_files())
    megabytes = process.memory_info().rss // 2**20
    return f"{process.num_threads()} threads, {connections} database connections, {megabytes} MB"


def report(title, figures, unit):
    print(f"\n{title}")
    baseline = next(iter(figures.values()))
    for contender, figure in figures.items():
        print(f"  {contender.name:20}{figure:7.2f} {unit}{figure / baseline:8.2f}", flush=True)


async def measure(options, stack):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    model = start_module(stack.enter_context(Installation(folder / "model")), "benchmarks.turns.model")

    def installation(name):
        # The limit on messages is counted as ever, but set where one customer's 20 turns a second fit.
        settings = {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "unused"}
        made = Installation(folder / name, COUNTERSIGN_MESSAGES_PER_MINUTE="100000", **settings)
        stack.enter_context(made).run("migrate")
        return made

    connector, cookies = aiohttp.TCPConnector(limit=0), aiohttp.DummyCookieJar()
    timeout = aiohttp.ClientTimeout(sock_read=120)
    async with aiohttp.ClientSession(connector=connector, cookie_jar=cookies, timeout=timeout) as http:
        contenders = [
            Peer(http, installation("peer")),
            Countersign(http, installation("ours"), options.customers),
            ChatPage(http, installation("page"), options.customers),
        ]
        bench, parts = Bench(http, model, contenders, options), options.only or PARTS
        chats = await bench.with_history()
        if "cpu" in parts:
            await bench.cpu_per_turn(chats, gap=0, rounds=options.rounds)
        if "paced" in parts:
            await bench.cpu_per_turn(chats, gap=0.005, rounds=max(options.rounds // 6, 1))
        for opened in chats.values():
            close(opened)
        if "crowd" in parts:
            await bench.crowd()
        if "idle" in parts:
            await bench.idle()


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.turns", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--history", type=int, default=20, help="earlier turns, all sent to the model")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--customers", type=int, default=200)
    parser.add_argument("--idle", type=int, default=1000)
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10_000), most_files))
    with ExitStack() as stack:
        asyncio.run(measure(options, stack))


if __name__ == "__main__":
    main()
