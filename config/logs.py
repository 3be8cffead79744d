"""One JSON object per log line, with the run it belongs to and without secrets."""

import logging
import re
from datetime import UTC, datetime

import orjson
from django.conf import settings

from agent import current_run_id

STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "request", "color_message", "data"}
# Libraries quote keys and addresses in their errors, so the whole line is scrubbed.
SECRET = re.compile(
    r"\b(?:cst|cs|ck|sk|rk|whsec|shpat|shpss)[_-][\w*-]{16,}"
    r"|(?<=Bearer )[\w.~+/=-]{8,}"
    r"|(?<=://)[^\s/@\"]*:[^\s/@\"]+(?=@)"
)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in STANDARD_FIELDS},
        }
        if run_id := current_run_id.get():
            entry["run_id"] = run_id
        if record.exc_info:
            entry["error"] = self.formatException(record.exc_info)
        line = orjson.dumps(entry, default=str).decode()
        if len(settings.OPENAI_API_KEY) >= 8:
            line = line.replace(settings.OPENAI_API_KEY, "[secret]")
        return SECRET.sub("[secret]", line)
