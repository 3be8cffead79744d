from functools import cache
from ssl import SSLContext


@cache
def trusted_certificates() -> SSLContext:
    """For `verify=`. Reading the certificates takes far longer than the request that needs them."""
    import httpx2

    return httpx2.create_ssl_context()
