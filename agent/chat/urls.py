from django.urls import include, path

from agent.chat import endpoints, pages

of_one_shop = [
    path("", pages.page, name="chat"),
    path("frame", pages.frame, name="chat-frame"),
    path("theme.css", pages.theme, name="chat-theme"),
    path("widget.js", pages.widget_script, name="chat-widget"),
    path("session", endpoints.standing, name="chat-session"),
    path("visit", endpoints.visit, name="chat-visit"),
    path("code", endpoints.request_code, name="chat-code"),
    path("sign-in", endpoints.sign_in, name="chat-sign-in"),
    path("vouch", endpoints.vouch, name="chat-vouch"),
    path("sign-out", endpoints.sign_out, name="chat-sign-out"),
    path("read", endpoints.mark_read, name="chat-read"),
    path("refunds/<uuid:refund_id>/withdraw", endpoints.withdraw, name="chat-withdraw"),
]

urlpatterns = [path("chat/<slug:slug>/", include(of_one_shop))]
