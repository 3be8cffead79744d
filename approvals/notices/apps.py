from django.apps import AppConfig


class NoticesConfig(AppConfig):
    name = "approvals.notices"

    def ready(self) -> None:
        from approvals.notices.queueing import note_change, note_stuck_payout
        from approvals.signals import payout_stuck, refund_changing

        refund_changing.connect(note_change)
        payout_stuck.connect(note_stuck_payout)
