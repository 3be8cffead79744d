"""Every process starts here: commands, the server, workers and tests."""

import atexit
import gc

# By default, two fifths of a short command go on looking for garbage among modules, as it starts and ends.
gc.set_threshold(10_000)
atexit.register(gc.freeze)
