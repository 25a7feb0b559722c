"""Signing up and in: verification, resets, throttling, links and two-factor."""

import os
import re
import runpy
import time
from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from keepwell.core.errors import Invalid
from keepwell.workspaces.accounts import links, people, tasks
from keepwell.workspaces.accounts.models import CacheEntry, Person, SignInLink
from tests.callers import in_parallel
from tests.commands import keepwell
from tests.live import free_port
from tests.workspaces.accounts.browsing import PASSWORD, Browser, join, mailed_link, new_address, new_person

THROTTLED = "Too many failed login attempts"


@pytest.fixture
def open_signup(settings, with_mail):
    settings.SIGNUP = "open"


def sign_up(address, browser=None):
    return (browser or Browser()).submit("/accounts/signup/", email=address, password1=PASSWORD)


def test_by_default_a_stranger_cannot_sign_up():
    address = new_address()

    assert "not open" in Client().post("/accounts/signup/", {"email": address, "password1": PASSWORD}).text
    assert not Person.objects.filter(email=address).exists()


def test_an_account_works_once_its_address_is_verified(open_signup):
    address = new_address()
    browser = Browser(HTTP_HOST="localhost:1234")
    sign_up(f" {address.upper()} ", browser)
    browser.sign_in(address)
    assert browser.who is None

    browser.submit(mailed_link(address))
    assert browser.who == address
    other = Browser()
    assert other.sign_in(address.upper()).url == "/"
    assert other.who == address


def test_parallel_sign_ups_with_one_address_make_one_account_and_look_alike(open_signup):
    address = new_address()

    assert {reply.url for reply in in_parallel(sign_up, [address] * 4)} == {"/accounts/confirm-email/"}
    assert Person.objects.filter(email=address).count() == 1


def test_whoever_squats_on_an_address_loses_it_to_its_holder(open_signup):
    added = new_address()
    changed_to = new_address()
    person = new_person()
    sign_up(added)
    assert not people.ensure(added).check_password(PASSWORD)

    browser = Browser().as_(person)
    browser.submit("/accounts/email/", email=changed_to, action_add="")
    link = mailed_link(changed_to)
    assert changed_to in browser.open("/accounts/email/").text
    Person.objects.create(email=changed_to)
    browser.submit(link)
    assert browser.who == changed_to


def test_a_password_reset_works_once_and_ends_other_sessions(with_mail):
    person = new_person()
    browser = Browser(HTTP_HOST="localhost:1234")
    elsewhere = Browser().as_(person)
    browser.submit("/accounts/password/reset/", email=person.email)
    link = mailed_link(person.email)
    browser.submit(link, password1="a new long password", password2="a new long password")

    assert browser.sign_in(person.email, "a new long password").url == "/"
    assert elsewhere.who is None
    assert "Bad Token" in Browser().open(link).text


def test_without_mail_the_operator_resets_a_password():
    person = new_person()
    browser = Browser()
    assert "--reset-password" in browser.open("/accounts/password/reset/").text

    browser.submit(keepwell("accounts", "link", person.email, "--reset-password").strip())
    browser.submit("/accounts/password/set/", password1="a new long password", password2="a new long password")

    assert Browser().sign_in(person.email, "a new long password").url == "/"


def test_a_mail_server_that_is_down_is_named_and_no_link_is_logged(open_signup, settings, caplog):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()

    reply = sign_up(new_address())

    assert (reply.status_code, "mail server" in reply.text) == (503, True)
    assert "KEEPWELL_EMAIL_URL" in caplog.text
    assert "confirm-email" not in caplog.text


def test_an_account_gets_five_guesses_whatever_the_host_address_or_thread():
    person = new_person()
    replies = in_parallel(lambda n: Browser(HTTP_HOST=f"localhost:{n}").sign_in(person.email, "no"), range(1, 9))

    assert 1 <= sum(THROTTLED not in reply.text for reply in replies) <= 5
    for _ in range(4):
        Browser().sign_in(person.email, "no")
    assert THROTTLED in Browser().sign_in(person.email).text

    # The count is in the database, and nowhere in this process.
    CacheEntry.objects.update(expires=timezone.now() - timedelta(seconds=1))
    tasks.tidy_accounts()
    assert not CacheEntry.objects.exists()
    assert Browser().sign_in(person.email).url == "/"


@pytest.mark.parametrize(
    ("proxies", "header", "throttled"),
    [(0, "10.9.0.{}", True), (1, "10.9.1.{}, 10.9.2.1", True), (1, "10.9.3.{}", False), (2, "junk {}", True)],
)
def test_only_our_own_proxies_say_where_a_guess_came_from(settings, proxies, header, throttled):
    settings.TRUSTED_PROXIES, browser = proxies, Browser()
    for n in range(11):
        browser.defaults["HTTP_X_FORWARDED_FOR"] = header.format(n)
        reply = browser.sign_in(new_address())

    assert (THROTTLED in reply.text) == throttled


def test_a_link_survives_being_fetched_and_signs_in_one_of_several():
    person = new_person()
    link = links.sign_in_link(person)
    browsers = [Browser() for _ in range(4)]
    path = link[link.index("/accounts/") :]
    tokens = {browser: browser.open(link).context["csrf_token"] for browser in browsers}
    assert browsers[0].who is None
    assert browsers[0].post(path).status_code == 403
    assert link.split("/")[-2] not in str(list(SignInLink.objects.values()))

    replies = in_parallel(lambda browser: browser.post(path, {"csrfmiddlewaretoken": tokens[browser]}), browsers)

    assert sorted(reply.status_code for reply in replies) == [302, 404, 404, 404]
    assert {browser.who for browser in browsers} == {person.email, None}


def test_an_expired_or_made_up_link_says_what_to_do():
    person = new_person()
    link = links.sign_in_link(person)
    SignInLink.objects.filter(person=person).update(expires_at=timezone.now())

    for url in (link, "/accounts/link/%00%ff/"):
        page = Browser().open(url)
        assert (page.status_code, "keepwell accounts link" in page.text) == (404, True)


def test_two_factor_is_sealed_and_guards_passwords_and_links_alike(settings):
    person = new_person()
    second = "/accounts/2fa/authenticate/"
    browser = Browser().as_(person)
    page = browser.open("/accounts/2fa/totp/activate/")
    secret = page.context["form"].secret
    code = format_hotp_value(hotp_value(secret, int(time.time()) // 30))
    browser.post("/accounts/2fa/totp/activate/", {"code": code, "csrfmiddlewaretoken": page.context["csrf_token"]})
    recovery, *_ = re.findall(r"\d{8}", browser.open("/accounts/2fa/recovery-codes/download/").text)
    assert secret not in str(list(Authenticator.objects.values()))

    by_password = Browser()
    by_link = Browser().as_(person)
    again = Browser().as_(person)
    assert by_password.sign_in(person.email).url == second
    by_link.submit(second, code="000")
    assert (by_password.who, by_link.who) == (None, None)
    by_password.submit(second, code=code)
    by_link.submit(second, code=recovery)
    again.submit(second, code=recovery)
    assert (by_password.who, by_link.who, again.who) == (person.email, person.email, None)

    settings.SECRET_KEY = "another"
    assert "--reset-two-factor" in Browser().as_(person).submit(second, code=code).text
    again = Browser()
    again.submit(keepwell("accounts", "link", person.email, "--reset-two-factor").strip())
    assert again.who == person.email


def test_an_old_session_must_prove_itself_before_a_sensitive_change():
    for person, page in [(new_person(), "reauthenticate"), (people.ensure(new_address()), "again")]:
        browser = Browser().as_(person)
        session = browser.session
        session["signed_in_at"] -= 600
        session.save()

        asked = browser.open("/accounts/delete/")
        assert (asked.status_code, asked.wsgi_request.path) == (200, f"/accounts/{page}/")


def test_a_cookie_opens_no_interface_and_costs_it_no_query(crew):
    browser = Browser().as_(join(crew, "owner").person)

    with CaptureQueriesContext(connection) as queries:
        replies = [browser.get("/v1/members"), browser.post("/v1/search"), browser.post("/mem0/v3/memories/search/")]

    assert [reply.status_code for reply in replies] == [401] * 3
    assert not queries.captured_queries
    assert not any(hasattr(reply.wsgi_request, "session") for reply in replies)


def configured(monkeypatch, **variables):
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", {f"KEEPWELL_{name}": value for name, value in variables.items()})
        patch.setattr("environ.Env.ENVIRON", os.environ)
        return runpy.run_module("keepwell_platform.sign_in_settings", run_name="again")


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_settings_follow_the_public_address_and_name_what_is_wrong(monkeypatch):
    got = configured(monkeypatch, PUBLIC_URL="https://m.example.com/", EMAIL_URL="smtp+tls://a%40b:p%2Fw@localhost:587")
    assert (got["SESSION_COOKIE_SECURE"], got["CSRF_COOKIE_SECURE"], got["EMAIL_USE_TLS"]) == (True, True, True)
    assert (got["EMAIL_HOST_USER"], got["EMAIL_HOST_PASSWORD"], got["EMAIL_PORT"]) == ("a@b", "p/w", 587)
    assert not configured(monkeypatch)["SESSION_COOKIE_SECURE"]

    wrong = [("PUBLIC_URL", "m.example.com"), ("SIGNUP", "yes"), ("SIGNUP", "open"), ("EMAIL_URL", "consolemail://")]
    for name, value in [*wrong, ("OIDC_ISSUER", "http://localhost:9")]:
        with pytest.raises(Invalid, match=f"KEEPWELL_{name}"):
            configured(monkeypatch, **{name: value})
