"""The staff console: one admin site to which each app adds pages, menu entries and banners."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import wraps
from typing import Any

from csp.decorators import csp_update
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils import timezone, translation
from django.utils.encoding import escape_uri_path
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _
from django.views.generic import RedirectView
from django_stubs_ext import StrOrPromise
from unfold.sites import UnfoldAdminSite

from orders.shops.actor import ALL_STAFF, Actor, Role
from orders.shops.errors import Forbidden, NotFound, NotSignedIn, Refusal
from orders.shops.http import choose_shop, memberships, staff_actor

View = Callable[..., HttpResponseBase]
MAX_BADGE = 99

# Unfold's Alpine.js evaluates expressions and sets styles. Nothing outside the console may.
allow_unfold = csp_update(
    {"script-src": ["'self'", "'unsafe-eval'"], "style-src": ["'self'", "'unsafe-inline'"]}
)


class Section(Enum):
    START = ""
    WORK = _("To do")
    RECORDS = _("Records")
    INSIGHT = _("Insight")
    SETTINGS = _("Settings")


@dataclass(frozen=True)
class MenuItem:
    section: Section
    title: StrOrPromise
    icon: str  # a Material Symbols name
    url_name: str
    roles: frozenset[Role] = ALL_STAFF
    position: int = 50
    shown: Callable[[Actor], bool] = lambda actor: True
    work: Callable[[Actor], QuerySet[Any]] | None = None  # rows that wait there, counted beside the title

    def badge(self, actor: Actor) -> str:
        count = self.work(actor).order_by().values("pk")[: MAX_BADGE + 1].count() if self.work else 0
        return f"{MAX_BADGE}+" if count > MAX_BADGE else str(count or "")


@dataclass(frozen=True)
class Banner:
    text: StrOrPromise
    url: str = ""
    link_text: StrOrPromise = ""


class ConsoleSite(UnfoldAdminSite):
    final_catch_all_view = False

    def __init__(self) -> None:
        super().__init__()
        self.pages: list[URLPattern] = []
        self.menu: list[MenuItem] = []
        self.banners: list[Callable[[Actor], Banner | None]] = []

    def page(self, route: str, name: str, roles: frozenset[Role] = ALL_STAFF) -> Callable[[View], View]:
        """Add a view `(request, actor, **route_arguments)` as `admin:NAME`."""

        def add(view: View) -> View:
            @wraps(view)
            def with_actor(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
                actor = staff_actor(request)
                actor.require_role(roles)
                return view(request, actor, **arguments)

            self.pages.append(path(route, self.admin_view(with_actor), name=name))
            return view

        return add

    def banner(self, check: Callable[[Actor], Banner | None]) -> Callable[[Actor], Banner | None]:
        """Add a notice to every page. The check runs for each one, so keep it to one cheap query."""
        self.banners.append(check)
        return check

    def render(self, request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
        return TemplateResponse(request, template, {**self.each_context(request), **context})

    def has_permission(self, request: HttpRequest) -> bool:
        try:
            staff_actor(request)
        except NotSignedIn:
            return False
        return True

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        @wraps(view)
        def in_shop(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            shop = staff_actor(request).shop
            with timezone.override(shop.zone), translation.override(shop.language):
                try:
                    if request.method == "GET" and "shop" in request.GET:
                        return _enter_linked_shop(request)
                    response: HttpResponseBase = view(request, *args, **kwargs)
                except Refusal as refusal:
                    return _explain(request, refusal)
                return response.render() if isinstance(response, TemplateResponse) else response

        return allow_unfold(super().admin_view(in_shop, cacheable))

    def get_urls(self) -> list[Any]:
        # Accounts are allauth's. Unfold's search caches across shops, and `view_on_site` is not narrowed.
        unwanted = {"search", "view_on_site", "password_change", "password_change_done", "app_list"}
        inherited = [url for url in super().get_urls() if getattr(url, "name", None) not in unwanted]
        to_index = self.admin_view(lambda request, app_label: self.index(request))
        to_account = RedirectView.as_view(pattern_name="account_change_password")
        return [
            *self.pages,
            *inherited,
            path("apps/<slug:app_label>/", to_index, name="app_list"),
            path("password/", to_account, name="password_change"),
        ]

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied(_("Your account is not on any shop's staff."))
        return redirect_to_login(request.GET.get("next", reverse("admin:index")))

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account_logout")

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect(self._menu_for(staff_actor(request))[0].url_name)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        actor = staff_actor(request)
        return {
            **super().each_context(request),
            "actor": actor,
            "other_shops": [member.shop for member in memberships(request) if member != actor.member],
            "banners": [banner for check in self.banners if (banner := check(actor))],
        }

    def get_sidebar_list(self, request: HttpRequest) -> list[dict[str, Any]]:
        actor = staff_actor(request)
        links = [(item, reverse(item.url_name)) for item in self._menu_for(actor)]
        current = max((link for _item, link in links if request.path.startswith(link)), key=len, default="")
        return [
            {
                "title": section.value,
                "items": [
                    {"title": item.title, "icon": item.icon, "link": link, "badge": item.badge(actor)}
                    | {"active": link == current, "has_permission": True, "badge_variant": "primary"}
                    for item, link in links
                    if item.section is section
                ],
            }
            for section in Section
            if any(item.section is section for item, _link in links)
        ]

    def _menu_for(self, actor: Actor) -> list[MenuItem]:
        items = [item for item in self.menu if actor.has_role(item.roles) and item.shown(actor)]
        return sorted(items, key=lambda item: (list(Section).index(item.section), item.position))


def _enter_linked_shop(request: HttpRequest) -> HttpResponse:
    """Links in emails carry `?shop=SLUG`, because their reader may last have worked in another shop."""
    query = request.GET.copy()
    choose_shop(request, query.pop("shop")[-1])
    return redirect(escape_uri_path(request.path) + (f"?{query.urlencode()}" if query else ""))


def _explain(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    """A refused form goes back to its page with the reason, so views need no error handling of their own."""
    if isinstance(refusal, NotFound):
        raise Http404(str(refusal))
    back = request.headers.get("Referer", "")
    if request.method == "POST" and url_has_allowed_host_and_scheme(back, request.get_host()):
        messages.error(request, str(refusal))
        return redirect(back)
    if isinstance(refusal, Forbidden):
        raise PermissionDenied(str(refusal))
    return HttpResponse(str(refusal), status=refusal.status, content_type="text/plain; charset=utf-8")


site = ConsoleSite()
