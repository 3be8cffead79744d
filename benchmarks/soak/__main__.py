import argparse
import json
import shutil
import sys
import tempfile
from contextlib import ExitStack

from benchmarks.drill.deployment import Deployment
from benchmarks.soak.model import UnreliableModel
from benchmarks.soak.soak import SETTINGS, Soak
from tests.fakes.webhook import FakeReceiver
from tests.installation import Installation
from tests.services import many_machine_services


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.soak",
        description="Run every kind of work at once while things fail. Check that no answer is a 500, "
        "no message or refund is lost, and memory stays flat.",
    )
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--pace", type=float, default=1, help="multiplies how often each client acts")
    parser.add_argument(
        "--machines", choices=["many", "one"], default="many", help="PostgreSQL and Redis, or SQLite"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep-logs", action="store_true")
    options = parser.parse_args()
    if options.minutes < 1 or options.pace <= 0:
        parser.error("the soak needs at least a minute, and a pace above zero")

    home = tempfile.mkdtemp(prefix="countersign-soak-")
    print(f"Logs are in {home}, and are kept if the soak fails.", file=sys.stderr)
    with ExitStack() as stack:
        redis, services = None, {}
        if options.machines == "many":
            redis, services = stack.enter_context(many_machine_services())
        model = stack.enter_context(UnreliableModel(options.seed))
        gateway = stack.enter_context(FakeReceiver())
        installation = stack.enter_context(Installation(home, OPENAI_BASE_URL=model.url, **services))
        installation.run("migrate")
        deployment = Deployment(installation, redis)
        installation.env.update(SETTINGS)
        soak = Soak(deployment, model, gateway, options.seed)
        with deployment:
            report = soak.run(options.minutes * 60, options.pace)
    print(json.dumps(report, indent=2))
    if report["problems"]:
        sys.exit(1)
    if not options.keep_logs:
        shutil.rmtree(home)


if __name__ == "__main__":
    main()
