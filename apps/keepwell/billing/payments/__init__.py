"""Subscriptions and usage-based billing, through Stripe."""
