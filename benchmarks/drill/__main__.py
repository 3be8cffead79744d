import argparse
import json
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pkgutil import resolve_name

from benchmarks.drill.deployment import Deployment
from benchmarks.drill.drill import Drill
from tests.installation import Installation
from tests.services import many_machine_services

# Each is a `tests.fakes.gateway.FakeGateway`.
GATEWAYS = {
    "stripe": "tests.fakes.stripe:FakeStripe",
    "webhook": "tests.fakes.webhook:FakeReceiver",
    "shopify": "tests.fakes.shopify:FakeShopify",
    "woocommerce": "tests.fakes.woocommerce:FakeWooCommerce",
}


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.drill",
        description="Pay refunds while processes are killed and the gateway fails, then compare the ledgers.",
    )
    parser.add_argument("--refunds", type=int, default=1000)
    parser.add_argument("--crashes", type=int, default=24)
    parser.add_argument("--gateway", choices=GATEWAYS, default="stripe")
    parser.add_argument(
        "--machines", choices=["many", "one"], default="many", help="PostgreSQL and Redis, or SQLite"
    )
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.refunds < 10 or options.crashes < 0:
        parser.error("the drill needs at least 10 refunds, and a number of crashes that is not negative")

    home = tempfile.mkdtemp(prefix="countersign-drill-")
    print(f"Logs are in {home}, and are kept if the drill fails.", file=sys.stderr)
    with ExitStack() as stack:
        redis, services = None, {}
        if options.machines == "many":
            redis, services = stack.enter_context(many_machine_services())
        gateway = stack.enter_context(resolve_name(GATEWAYS[options.gateway])())
        installation = stack.enter_context(Installation(home, **services))
        installation.run("migrate")
        drill = Drill(gateway, options.refunds, options.crashes, options.seed)
        deployment = stack.enter_context(Deployment(installation, redis))
        report = drill.run(deployment, deployment.run("open_shops", drill.plan))
    print(json.dumps(report, indent=2))
    if report["problems"]:
        sys.exit(1)
    shutil.rmtree(home)


if __name__ == "__main__":
    main()
