"""The commands; the only place that knows typer."""

import gc

# Here, so that it comes before the imports, which make many objects and no garbage.
gc.set_threshold(1_000_000)
