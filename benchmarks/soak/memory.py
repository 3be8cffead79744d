"""Whether long-lived processes grow."""

from collections import defaultdict
from statistics import median

import psutil

# Pools, caches and lazy imports fill during the first part, so the third quarter is compared with the last.
MAX_GROWTH = {"MB": 5, "open files": 10, "threads": 10}


class Gauges:
    def __init__(self, pids):
        self.processes = {name: psutil.Process(pid) for name, pid in pids.items()}
        self.samples = defaultdict(list)

    def sample(self):
        for name, process in self.processes.items():
            memory = process.memory_info()
            # Without mapped files, since SQLite's own pages would pass for a leak.
            self.samples[name, "MB"].append((memory.rss - getattr(memory, "shared", 0)) / 2**20)
            self.samples[name, "open files"].append(process.num_fds())
            self.samples[name, "threads"].append(process.num_threads())

    def by_quarter(self):
        return {
            key: [
                round(median(values[n * len(values) // 4 : (n + 1) * len(values) // 4]), 1) for n in range(4)
            ]
            for key, values in self.samples.items()
        }

    def growing(self):
        return [
            f"{name}, {unit}: {quarters}"
            for (name, unit), quarters in self.by_quarter().items()
            if quarters[3] - quarters[2] > MAX_GROWTH[unit]
        ]
