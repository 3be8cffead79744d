import uvicorn


def run_server(host: str, port: int) -> None:
    uvicorn.run("config.asgi:application", host=host, port=port, log_config=None, timeout_graceful_shutdown=2)
