from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class KnowledgeConfig(AppConfig):
    name = "agent.knowledge"
    verbose_name = _("Help")

    def ready(self) -> None:
        from agent.knowledge.tasks import follow_catalogue
        from orders.signals import catalogue_changed

        catalogue_changed.connect(follow_catalogue)
