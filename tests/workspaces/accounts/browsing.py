"""People, and the browser that they use."""

import re
from urllib.parse import urlsplit
from uuid import uuid4

from django.conf import settings
from django.core import mail
from django.test import Client

from keepwell.workspaces.accounts import links, members, people

PASSWORD = "correct horse battery"


def new_address():
    return f"{uuid4().hex}@example.com"


def new_person():
    person = people.ensure(new_address())
    person.set_password(PASSWORD)
    person.save()
    return person


def join(team, role):
    return members.add(members.operator_in(team.project.workspace_id), new_person(), role)


def mailed_link(address):
    link = re.search(r"http\S+/accounts/\S+", [sent for sent in mail.outbox if sent.to == [address]][-1].body)[0]
    assert link.startswith(settings.PUBLIC_URL)
    return link


class Browser(Client):
    """Checks CSRF, and has an IP address of its own, since attempts are counted across tests."""

    def __init__(self, **defaults):
        address = "10.{}.{}.{}".format(*uuid4().bytes)
        super().__init__(enforce_csrf_checks=True, **{"REMOTE_ADDR": address, **defaults})

    def open(self, url):
        page = self.get(urlsplit(url)._replace(scheme="", netloc="").geturl())
        return self.open(page.url) if page.status_code == 302 and "/accounts/" in page.url else page

    def submit(self, url, **fields):
        """Opens a page, and posts its form from wherever that led."""
        page = self.open(url)
        [token, *_] = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)
        return self.post(page.wsgi_request.get_full_path(), {"csrfmiddlewaretoken": token, **fields})

    def sign_in(self, address, password=PASSWORD):
        return self.submit("/accounts/login/", login=address, password=password)

    def as_(self, person):
        self.submit(links.sign_in_link(person))
        return self

    @property
    def who(self):
        user = self.get("/accounts/inactive/").wsgi_request.user
        return user.email if user.is_authenticated else None
