"""Webhooks and their deliveries, for superusers. A secret is shown once, and a URL's path never."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from orchweb.accounts.admin import SuperuserAdmin, TrailAdmin, admin_of
from orchweb.accounts.new_secrets import shown_once
from orchweb.webhooks import operations
from orchweb.webhooks.models import Delivery, Webhook


class NewWebhookForm(forms.ModelForm[Webhook]):
    receiver = forms.CharField(label="URL", max_length=operations.LONGEST_URL)

    def clean(self) -> None:
        given = self.cleaned_data
        try:
            if not self.errors:
                operations.check(given["project"], given["name"], given["receiver"])
        except forms.ValidationError as refusal:
            for field, faults in refusal.error_dict.items():
                self.add_error("receiver" if field == "url" else field, forms.ValidationError(faults))


@admin.register(Webhook)
class WebhookAdmin(SuperuserAdmin[Webhook]):
    form = NewWebhookForm
    actions = ["send_test"]
    list_display = ["name", "project", "origin", "created_at"]
    list_filter = ["project"]
    list_select_related = ["project"]
    search_fields = ["name", "project__name"]

    def has_change_permission(self, request: HttpRequest, obj: Webhook | None = None) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Webhook | None = None) -> list[Any]:
        return ["project", "name", *(["origin", "created_at"] if obj else ["receiver"])]

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Webhook:
        given = form.cleaned_data
        form.save(commit=False)
        return operations.add(admin_of(request, given["project"]), given["name"], given["receiver"])

    def save_model(self, request: HttpRequest, obj: Webhook, form: Any, change: bool) -> None:
        messages.warning(request, f"Copy the signing secret now, as it is not shown again: {obj.secret}")
        shown_once(request, "That webhook was added already. If you did not copy its secret, delete it.")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Deliveries go with their webhook, although no one may delete those."""
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, set(), protected

    def delete_model(self, request: HttpRequest, obj: Webhook) -> None:
        operations.remove(admin_of(request, obj.project), obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Webhook]) -> None:
        for webhook in queryset:
            self.delete_model(request, webhook)

    @admin.action(description="Send a test to the selected webhooks", permissions=["add"])
    def send_test(self, request: HttpRequest, queryset: QuerySet[Webhook]) -> None:
        for webhook in queryset:
            operations.send_test(admin_of(request, webhook.project), webhook)
        messages.info(request, "A worker sends each test. Its answer will be under Deliveries.")


@admin.register(Delivery)
class DeliveryAdmin(TrailAdmin[Delivery]):
    fields = ["id", "webhook", "type", "status", "tries", "answer", "created_at", "due_at", "body"]
    list_display = ["created_at", "webhook", "type", "status", "tries", "answer", "due_at"]
    list_filter = ["status", "webhook__project"]
    list_select_related = ["webhook"]
