from django.urls import path

from orders.api import views

# Ids are a shop's own text, and may hold a slash.
urlpatterns = [
    path("orders/search", views.OrderSearch.as_view(), name="orders-search"),
    path("orders/by-region", views.OrdersByRegion.as_view(), name="orders-by-region"),
    path("orders/<path:order_id>", views.OneOrder.as_view(), name="order"),
    path("customers/<path:customer_id>/orders", views.CustomerOrders.as_view(), name="customer-orders"),
    path("products/<path:product_id>/sales", views.ProductSales.as_view(), name="product-sales"),
]
