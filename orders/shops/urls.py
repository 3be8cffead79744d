from allauth.account.urls import urlpatterns as account_routes
from django.urls import include, path

# Staff are invited, so there is no sign-up. An address is an identity in every shop, so it cannot be changed.
ROUTES_IN_USE = {
    "account_login",
    "account_logout",
    "account_inactive",
    "account_reauthenticate",
    "account_change_password",
    "account_set_password",
    "account_reset_password",
    "account_reset_password_done",
    "account_reset_password_from_key",
    "account_reset_password_from_key_done",
}

urlpatterns = [
    path("accounts/", include([route for route in account_routes if route.name in ROUTES_IN_USE])),
    path("accounts/2fa/", include("allauth.mfa.urls")),
]
