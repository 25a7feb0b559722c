"""An account ends up with whoever holds its address, whoever else typed that address before or after."""

import re

import pytest
from django.core import mail

from keepwell.workspaces.accounts.models import Person
from tests.commands import keepwell
from tests.workspaces.accounts.browsing import PASSWORD, Browser, mailed_link, new_address, new_person
from tests.workspaces.accounts.test_single_sign_on import (
    provider,  # noqa: F401  (a fixture)
    through,
)

STRANGERS = "a stranger's password"


@pytest.fixture
def address(settings, with_mail):
    settings.SIGNUP = "open"
    return new_address()


def sign_up(address, password):
    browser = Browser()
    browser.submit("/accounts/signup/", email=address, password1=password)
    return browser


def opens(address, password):
    browser = Browser()
    browser.sign_in(address, password)
    return browser.who == address


def confirmation(address):
    bodies = [sent.body for sent in mail.outbox if sent.to == [address]]
    return re.findall(r"http\S+/confirm-email/\S+", "\n".join(bodies))[-1]


def choose_password(browser, url):
    browser.submit(url, password1=PASSWORD, password2=PASSWORD)


def test_a_second_sign_up_replaces_the_first_password(address):
    stranger = sign_up(address, STRANGERS)
    holder = sign_up(address, PASSWORD)

    holder.submit(confirmation(address))

    assert (holder.who, stranger.who) == (address, None)
    assert (opens(address, PASSWORD), opens(address, STRANGERS)) == (True, False)


@pytest.mark.parametrize("signed_up_first", [True, False])
def test_confirming_a_strangers_sign_up_does_not_let_the_stranger_in(address, signed_up_first):
    holder = sign_up(address, PASSWORD) if signed_up_first else Browser()
    stranger = sign_up(address, STRANGERS)

    choosing = holder.submit(confirmation(address)).url

    assert (stranger.who, opens(address, STRANGERS)) == (None, False)
    choose_password(holder, choosing)
    assert opens(address, PASSWORD)


def test_signing_up_again_does_not_touch_a_verified_account(address):
    person = new_person()

    sign_up(person.email, STRANGERS)

    assert (opens(person.email, PASSWORD), opens(person.email, STRANGERS)) == (True, False)


def test_an_invitation_wins_over_a_sign_up_that_comes_while_it_is_open(address, crew):
    crew.key("owner").post("/invitations", {"email": address})
    holder = Browser()
    signing_up = holder.submit(mailed_link(address)).url
    sign_up(address, STRANGERS)

    holder.submit(signing_up, password1=PASSWORD)

    assert (holder.who, opens(address, STRANGERS)) == (address, False)


@pytest.mark.parametrize("way", ["confirmation", "sign-up", "reset"])
def test_a_strangers_unverified_single_sign_on_ends_when_the_holder_comes(address, provider, way):  # noqa: F811
    through(provider, address, verified=False)
    holder = sign_up(address, PASSWORD) if way == "sign-up" else Browser()
    if way == "reset":
        holder.submit("/accounts/password/reset/", email=address)
        choose_password(holder, mailed_link(address))
        holder.sign_in(address)

    holder.submit(confirmation(address))

    assert Person.objects.get(email=address).emailaddress_set.get().verified
    assert through(provider, address, verified=False).who is None


def test_verified_single_sign_on_does_not_inherit_a_strangers_password(address, provider):  # noqa: F811
    sign_up(address, STRANGERS)

    assert through(provider, address).who == address
    assert not opens(address, STRANGERS)


def test_a_strangers_change_of_address_leads_the_holder_nowhere(address, provider):  # noqa: F811
    stranger = new_person()
    Browser().as_(stranger).submit("/accounts/email/", email=address, action_add="")
    holder = Browser()

    assert holder.submit(confirmation(address)).url.startswith("/accounts/login/")
    holder.submit("/accounts/password/reset/", email=address)
    assert "/password/reset/" not in mailed_link(address)
    assert through(provider, address).who == address
    assert Person.objects.get(email=address) != stranger


def test_a_strangers_change_of_address_does_not_block_a_sign_up(address):
    Browser().as_(new_person()).submit("/accounts/email/", email=address, action_add="")
    holder = sign_up(address, PASSWORD)
    holder.sign_in(address)

    assert Person.objects.get(email=address).check_password(PASSWORD)


@pytest.mark.parametrize("way", ["add", "link", "single sign-on"])
def test_without_mail_an_inviter_does_not_keep_an_account_that_they_made_for_another(crew, provider, way):  # noqa: F811
    address = new_address()
    inviter = Browser()
    link = crew.key("owner").post("/invitations", {"email": address})["secret"]
    inviter.submit(inviter.submit(link).url, password1=STRANGERS)
    assert inviter.who == address

    if way == "single sign-on":
        assert through(provider, address).who == address
    else:
        keepwell("accounts", way, address, *(["--workspace", "crew"] if way == "add" else []))

    assert (inviter.who, opens(address, STRANGERS)) == (None, False)
    person = Person.objects.get(email=address)
    person.set_password(PASSWORD)
    person.save()
    keepwell("accounts", "link", address)
    assert opens(address, PASSWORD)
