"""OpenID Connect, against a small provider on loopback."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest

from keepwell.workspaces.accounts.models import Person
from tests.workspaces.accounts.browsing import Browser, new_address, new_person

START = "/accounts/oidc/sso/login/"


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        url = self.server.url
        endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token", "userinfo")}
        self.reply(self.server.claims if self.path == "/userinfo" else {"issuer": url, "jwks_uri": url, **endpoints})

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).rstrip(b"=")
        assert (challenge.decode(), sent["client_secret"]) == (self.server.asked["code_challenge"], "hush")
        claims = {"iss": self.server.url, "aud": "keepwell", "exp": time.time() + 60, **self.server.claims}
        claims |= {"iat": int(time.time()), "nonce": self.server.asked.get("nonce")}
        self.reply({"access_token": "token", "token_type": "Bearer", "id_token": jwt.encode(claims, "k" * 32)})

    def reply(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(settings):
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        app = {"provider_id": "sso", "name": "Acme SSO", "client_id": "keepwell", "secret": "hush"}
        app["settings"] = {"server_url": server.url, "oauth_pkce_enabled": True}
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def through(provider, address, *, verified=True, browser=None):
    browser = browser or Browser()
    provider.claims = {"sub": address, "email": address, "email_verified": verified}
    provider.asked = dict(parse_qsl(urlsplit(browser.submit(START).url).query))
    browser.open(f"{provider.asked['redirect_uri']}?code=c&state={provider.asked['state']}")
    return browser


def test_a_verified_address_finds_its_account_and_an_unverified_one_does_not(provider, settings):
    person = new_person()
    assert "Acme SSO" in Browser().open("/accounts/login/").text

    assert through(provider, person.email, verified=False).who is None
    assert through(provider, person.email).who == person.email
    assert provider.asked["redirect_uri"] == f"{settings.PUBLIC_URL}{START}callback/"


def test_a_newcomer_needs_an_invitation_unless_sign_up_is_open(provider, settings, crew):
    stranger = new_address()
    invited = new_address()
    browser = Browser()
    assert through(provider, stranger).who is None
    assert not Person.objects.filter(email=stranger).exists()

    browser.submit(crew.key("owner").post("/invitations", {"email": invited})["secret"])
    assert through(provider, invited, browser=browser).who == invited

    settings.SIGNUP = "open"
    assert through(provider, stranger).who == stranger


def test_a_provider_that_is_down_is_named(provider):
    provider.shutdown()
    provider.server_close()

    reply = Browser().submit(START)

    assert (reply.status_code, "provider" in reply.text) == (503, True)
