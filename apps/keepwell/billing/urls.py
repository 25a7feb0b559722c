"""Mounts the route for Stripe's webhooks."""

from django.urls import path

from keepwell.billing import webhook

urlpatterns = [path("webhook", webhook.receive)]
