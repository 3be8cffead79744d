"""The real server's addresses, and the one-click sign-in that exists nowhere but here."""

from django.urls import path

from config import urls
from config.console.demo import views
from orders.shops.actor import Role

urlpatterns = [
    path("", views.front_page, name="demo"),
    path("demo/customer", views.enter_as_customer, name="demo_customer"),
    path("demo/reviewer", views.enter_as_staff, {"role": Role.REVIEWER}, name="demo_reviewer"),
    path("demo/owner", views.enter_as_staff, {"role": Role.OWNER}, name="demo_owner"),
    *urls.urlpatterns,
]
