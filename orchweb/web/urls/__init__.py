from orchweb.web.urls import accounts, changes, inspections, stack

app_name = "web"

urlpatterns = [*accounts.urlpatterns, *changes.urlpatterns, *inspections.urlpatterns, *stack.urlpatterns]
