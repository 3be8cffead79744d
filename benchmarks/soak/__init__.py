"""A long mixed load with faults: `python -m benchmarks.soak --help`."""
