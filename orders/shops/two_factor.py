from allauth.mfa.adapter import DefaultMFAAdapter

from orders.shops.encryption import seal, unseal


class SealingMFAAdapter(DefaultMFAAdapter):
    """Authenticator secrets are stored encrypted, like every other credential."""

    def encrypt(self, text: str) -> str:
        return seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        return str(unseal(encrypted_text))
