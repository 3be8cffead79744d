from contextvars import ContextVar

# Here, because logging is set up before any model can be imported.
current_run_id: ContextVar[int | None] = ContextVar("run_id", default=None)
