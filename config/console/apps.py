from django.apps import AppConfig


class ConsoleConfig(AppConfig):
    name = "config.console"

    def ready(self) -> None:
        import config.celery  # noqa: F401  (tasks must be sent through our app in every process)
