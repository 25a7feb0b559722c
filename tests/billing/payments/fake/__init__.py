"""A strict stand-in for Stripe on loopback, written from its documentation. It knows only what Keepwell calls."""
