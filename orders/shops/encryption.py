import base64
import json
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.utils.crypto import salted_hmac


def _cipher() -> Fernet:
    key = salted_hmac("countersign.credentials", "", settings.SECRET_KEY, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def seal(value: Any) -> str:
    return _cipher().encrypt(json.dumps(value).encode()).decode()


def unseal(sealed: str) -> Any:
    return json.loads(_cipher().decrypt(sealed))
