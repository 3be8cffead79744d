from django.urls import path, re_path

from agent.knowledge import views

urlpatterns = [
    path("help/<slug:shop_slug>/", views.article_list, name="help-index"),
    re_path(r"^help/(?P<shop_slug>[-\w]+)/(?P<slug>[-\w]+)/$", views.article, name="help-article"),
]
