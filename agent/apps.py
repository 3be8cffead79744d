from django.apps import AppConfig


class AgentConfig(AppConfig):
    name = "agent"

    def ready(self) -> None:
        from agent.refund_notices import announce_refund
        from approvals.signals import refund_changed

        refund_changed.connect(announce_refund)
