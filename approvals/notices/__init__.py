from datetime import timedelta

# How long a refund may wait before staff are reminded, and the gap between two reminders.
REMIND_AFTER = timedelta(hours=24)
