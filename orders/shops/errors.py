"""Expected failures. Their text is for whoever made the call, be it a person or a language model."""


class Refusal(Exception):
    status = 400


class Invalid(Refusal):
    status = 400


class NotSignedIn(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class ServiceDown(Refusal):
    status = 503


class RateLimited(Refusal):
    status = 429
