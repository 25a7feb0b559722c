"""Mounts the route for Stripe's webhooks."""

from django.urls import path

from keepwell.billing.payments import webhook

urlpatterns = [path("webhook", webhook.receive)]
