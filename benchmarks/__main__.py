"""Times every feature through every interface that offers it, on a small shop and a large one.

python -m benchmarks [--lines N] [--small-lines N] [--rounds N] [--postgres] [--keep FOLDER] [--only WORDS]

Each shop has a real server, and the two take turns. The browser is Chromium, timed until the page has loaded
or shows the result. A command is timed from its start to its exit. The built-in assistant answers the chats.
"""

import argparse
import sys
from collections import defaultdict
from contextlib import ExitStack

from benchmarks.features import browser, commands, http
from benchmarks.features.supplies import MOST_ROUNDS, add_supplies
from benchmarks.served import add_shop_options, served_shops, side_by_side

INTERFACES = {"browser": browser.actions, "REST": http.rest, "MCP": http.mcp, "command": commands.actions}
# One client asks far more often than any customer may.
NO_RATE_LIMITS = {"COUNTERSIGN_MESSAGES_PER_MINUTE": "10000", "COUNTERSIGN_WRITE_CALLS_PER_HOUR": "10000"}


def print_table(times, options):
    print(f"\nMedian ms with {options.small_lines:,} / {options.lines:,} order lines\n")
    print(f"| {'':34} |" + "".join(f" {interface:>13} |" for interface in INTERFACES))
    print(f"|{'-' * 36}|" + f"{'-' * 14}:|" * len(INTERFACES))
    for feature, row in sorted(times.items()):
        cells = (" / ".join(f"{ms:.0f}" for ms in row.get(interface, ())) for interface in INTERFACES)
        print(f"| {feature:34} |" + "".join(f" {cell:>13} |" for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_shop_options(parser)
    parser.add_argument("--interface", choices=INTERFACES, action="append", help="time only this one")
    options = parser.parse_args()
    if options.rounds >= MOST_ROUNDS:
        parser.error(f"--rounds must be below {MOST_ROUNDS}, or the shops run out of refunds to decide")
    times = defaultdict(dict)
    with ExitStack() as stack:
        shops = served_shops(stack, options, **NO_RATE_LIMITS)
        for shop in shops:
            add_supplies(shop)
        for interface in options.interface or INTERFACES:
            with INTERFACES[interface](shops) as (small, large):
                for feature in (name for name in small if options.only in name):
                    times[feature][interface] = side_by_side(
                        options.rounds, small[feature], large[feature], most_rounds=MOST_ROUNDS
                    )
                    print(f"{interface}, {feature}:", *map(round, times[feature][interface]), file=sys.stderr)
    print_table(times, options)


if __name__ == "__main__":
    main()
