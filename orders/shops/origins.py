import re
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from orders.shops.errors import Invalid

MAX_ORIGINS = 30
# Origins end up in a Content-Security-Policy header, so nothing but a plain host name gets through.
HOST = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)*")
LOOPBACK = re.compile(r"(.+\.)?localhost|127(\.\d+){3}")
DEFAULT_PORTS = {"http": 80, "https": 443}


def check_origins(addresses: list[str]) -> list[str]:
    """Addresses as people paste them, in the form in which browsers name a site."""
    origins = list(dict.fromkeys(map(_origin, addresses)))
    if len(origins) > MAX_ORIGINS:
        raise Invalid(_("List at most %(count)d sites.") % {"count": MAX_ORIGINS})
    return origins


def _origin(address: str) -> str:
    named = {"address": address[:80]}
    not_a_site = Invalid(_("“%(address)s” is not a site's address such as https://shop.example.") % named)
    try:
        parts = urlsplit(address if "://" in address else f"https://{address}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise not_a_site from None
    if (
        parts.scheme not in DEFAULT_PORTS
        or "@" in parts.netloc
        or len(host) > 253
        or not HOST.fullmatch(host)
    ):
        raise not_a_site
    if parts.scheme == "http" and not LOOPBACK.fullmatch(host):
        raise Invalid(_("“%(address)s” must use https, because customers sign in there.") % named)
    return f"{parts.scheme}://{host}" + ("" if port in (None, DEFAULT_PORTS[parts.scheme]) else f":{port}")
