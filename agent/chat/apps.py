from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "agent.chat"

    def ready(self) -> None:
        from agent import handoff
        from agent.chat import emails

        handoff.handed_off.connect(emails.queue_for_staff)
        handoff.staff_replied.connect(emails.queue_for_customer)
