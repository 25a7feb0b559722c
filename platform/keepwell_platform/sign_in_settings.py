"""The Django settings for people's accounts: the public address, cookies, mail, and signing up and in."""

from urllib.parse import urlsplit

import environ

from keepwell.core.errors import Invalid
from keepwell_platform.env import env_int, env_str

PUBLIC_URL = (env_str("KEEPWELL_PUBLIC_URL") or "http://127.0.0.1:8000").strip().rstrip("/")
_public = urlsplit(PUBLIC_URL)
if _public.scheme not in ("http", "https") or not _public.hostname or _public.path or _public.query:
    raise Invalid("KEEPWELL_PUBLIC_URL must look like https://memory.example.com, with no path.")
PUBLIC_HOST = f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname
TRUSTED_PROXIES = env_int("KEEPWELL_TRUSTED_PROXIES", 0, minimum=0)

_is_https = _public.scheme == "https"
SESSION_COOKIE_SECURE = _is_https
CSRF_COOKIE_SECURE = _is_https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _is_https else None
SECURE_SSL_REDIRECT = _is_https
SECURE_SSL_HOST = _public.netloc
# Only pages are redirected. Probes and agents on the private network may call directly, and by the time of a redirect
# their key has already been sent.
SECURE_REDIRECT_EXEMPT = [r"^(v1|mem0|mcp|stripe|healthz|readyz)(/|$)"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _is_https else 0
SILENCED_SYSTEM_CHECKS = [
    "security.W003",  # PagesMiddleware runs Django's CSRF middleware, on every route that accepts a cookie
    "security.W005",  # HSTS for subdomains is for the domain's owner to decide
    "security.W021",  # so is HSTS preloading
]
# Cookies ignore ports, and other Django sites on this machine use the usual names.
SESSION_COOKIE_NAME = "keepwell_session"
CSRF_COOKIE_NAME = "keepwell_csrf"
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL.lower()]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "accounts_cacheentry",
        # A full cache drops live entries, and with them the count of someone's failed sign-ins.
        "OPTIONS": {"MAX_ENTRIES": 10**9},
    }
}

_mail_url = env_str("KEEPWELL_EMAIL_URL").strip()
SENDS_MAIL = bool(_mail_url)
if SENDS_MAIL and urlsplit(_mail_url).scheme not in ("smtp", "smtp+tls", "smtp+ssl"):
    raise Invalid("KEEPWELL_EMAIL_URL must start with smtp+tls://, smtp+ssl:// or smtp://.")
# This sets EMAIL_BACKEND, EMAIL_HOST, EMAIL_PORT, the credentials and the choice of TLS.
globals().update(environ.Env.email_url_config(_mail_url or "dummymail://"))
EMAIL_TIMEOUT = 10
EMAIL_SUBJECT_PREFIX = "[Keepwell] "
DEFAULT_FROM_EMAIL = env_str("KEEPWELL_EMAIL_FROM", f"Keepwell <keepwell@{PUBLIC_HOST}>")

SIGNUP = env_str("KEEPWELL_SIGNUP", "invitation").strip().lower()
if SIGNUP not in ("open", "invitation", "closed"):
    raise Invalid("KEEPWELL_SIGNUP must be open, invitation or closed.")
if SIGNUP == "open" and not SENDS_MAIL:
    raise Invalid("KEEPWELL_SIGNUP=open needs KEEPWELL_EMAIL_URL, to verify the addresses of those who sign up.")
WORKSPACES_PER_PERSON = env_int("KEEPWELL_WORKSPACES_PER_PERSON", 5, minimum=0)

AUTH_USER_MODEL = "accounts.Person"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 3600
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"

ACCOUNT_ADAPTER = "keepwell.workspaces.accounts.adapters.AccountAdapter"
ACCOUNT_FORMS = {
    "signup": "keepwell.workspaces.accounts.forms.Signup",
    "reset_password": "keepwell.workspaces.accounts.forms.ResetPassword",
    "reset_password_from_key": "keepwell.workspaces.accounts.forms.ChoosePassword",
}
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_EMAIL_NOTIFICATIONS = True
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_DEFAULT_HTTP_PROTOCOL = _public.scheme
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
MFA_ADAPTER = "keepwell.workspaces.accounts.adapters.SecondFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Keepwell"
MFA_TOTP_TOLERANCE = 1

_issuer = env_str("KEEPWELL_OIDC_ISSUER").strip().rstrip("/")
_provider = {
    "provider_id": "sso",
    "name": env_str("KEEPWELL_OIDC_NAME", "Single sign-on"),
    "client_id": env_str("KEEPWELL_OIDC_CLIENT_ID"),
    "secret": env_str("KEEPWELL_OIDC_CLIENT_SECRET"),
    "settings": {"server_url": _issuer, "oauth_pkce_enabled": True},
}
if _issuer and not _provider["client_id"]:
    raise Invalid("KEEPWELL_OIDC_ISSUER needs KEEPWELL_OIDC_CLIENT_ID.")
SOCIALACCOUNT_ADAPTER = "keepwell.workspaces.accounts.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider] if _issuer else []}}
# The operator chose the provider, so an address that it has verified signs in to the account with that address.
SOCIALACCOUNT_EMAIL_AUTHENTICATION = True
SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
