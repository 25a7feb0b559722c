"""Opens the dashboard in this process, as one person."""

from uuid import uuid4

from bs4 import BeautifulSoup
from django.db import transaction
from django.test import Client
from django.urls import reverse

from keepwell.workspaces.accounts import people
from keepwell.workspaces.accounts.models import Membership

HOSTILE = """</textarea></title></svg><script>alert(1)</script><img src=x onerror=alert(2)>" data-hostile='"""


class Visitor:
    """With no role, someone who is signed in but no member."""

    def __init__(self, team, role="owner"):
        self.team = team
        with transaction.atomic():
            self.person = people.ensure(f"{uuid4().hex[:12]}@example.com")
        if role:
            Membership.objects.create(person=self.person, workspace_id=team.project.workspace_id, role=role)
        self.client = Client()
        self.client.force_login(self.person)

    def url(self, name, *parts):
        return reverse(f"dashboard:{name}", args=[self.team.workspace, self.team.project.name, *parts])

    def open(self, name, /, *parts, expect=200, **query):
        """The page, parsed."""
        return _parsed(self.client.get(self.url(name, *parts), query), expect)

    def send(self, name, /, *parts, expect=200, **fields):
        """Posts a form and follows the redirect. Add `confirmed="yes"` to agree to a question."""
        return _parsed(self.client.post(self.url(name, *parts), fields, follow=True), expect)


def text_of(element):
    return " ".join(element.get_text(" ").split())


def _parsed(response, expect):
    page = BeautifulSoup(response.getvalue(), "html.parser")
    assert response.status_code == expect, text_of(page.main or page)[:1000]
    return page


def fields_of(form):
    """What a browser would send for a form that nobody has typed in."""
    sent = {}
    for field in form.select("input[name], select[name], textarea[name]"):
        if field.name == "select":
            option = field.select_one("[selected]") or field.option
            sent[field["name"]] = option.get("value", option.text)
        elif field.name == "textarea":
            sent[field["name"]] = field.text.removeprefix("\n").replace("\r\n", "\n").replace("\n", "\r\n")
        elif field.get("type") != "checkbox":
            sent[field["name"]] = field.get("value", "")
        elif field.has_attr("checked"):
            sent.setdefault(field["name"], []).append(field["value"])
    return sent
