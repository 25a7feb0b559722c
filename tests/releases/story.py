"""Fills an installation with invented content, until every table holds a row."""

import json
from datetime import timedelta
from unittest import mock
from uuid import uuid4

import yaml
from allauth.account.models import EmailAddress, EmailConfirmation
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib.auth.models import Group, Permission
from django.test import Client, override_settings
from django.utils import timezone

from keepwell.billing.metering.tasks import settle
from keepwell.billing.payments.catalogue import set_up
from keepwell.core.scope import Scope
from keepwell.core.shapes import parse
from keepwell.evaluation.suites import saved
from keepwell.operations import tasks
from keepwell.operations.models import ExpiredOperation
from keepwell.operations.webhook_outbox import EventType
from keepwell.recall.search.latency import count_hours
from keepwell.recall.search.models import LoggedRecall
from keepwell.recall.search.query import Search
from keepwell.workspaces.accounts import links, members, notices, people
from tests.billing.payments.fake.server import FakeStripe
from tests.billing.payments.shop import Shop, write_plans
from tests.callers import Team
from tests.lifecycle.erasure.planting import done, erase, once
from tests.lifecycle.transfer.projects import ANA, furnish


def tell(scratch):
    """Gives the owner of the project that has the memories."""
    team = Team("fernway")
    owner = team.key("owner")
    furnish(team)
    _govern(team, owner)
    _evaluate(team, owner)
    _add_people(team, owner)
    _bill(team, scratch)
    return owner


def _govern(team, owner):
    # Nothing sends these: no worker runs.
    owner.post("/webhooks", {"url": "https://hooks.example.com/keepwell", "events": list(EventType)})
    owner.put("/llm", {"url": "https://llm.example.com/v1", "model": "own", "api_key": "invented", "enabled": False})
    owner.post("/memories", {"text": "Collects old timetables.", **ANA}, **once())
    owner.store("Travel insurance is always offered.", shared="workspace")
    owner.post("/record/decisions", {"text": "Deposits are ten per cent.", "reason": "Hotels ask for as much."})
    recall = owner.post("/search", {"query": "Where does she live?", "rerank": False, **ANA})
    owner.post("/feedback", {"recall_id": recall["recall_id"], "signal": "helpful"})
    rows = [{"text": "Speaks Estonian.", "user_id": "bo"}, {"text": "Is tall.", "confidence": "high", "user_id": "bo"}]
    done(owner, "POST", "/imports", "\n".join(map(json.dumps, rows)).encode(), format="jsonl")
    mistaken = team.key()
    mistaken.store("Is afraid of boats.", **ANA)
    done(owner, "POST", "/undos", {"key_id": str(mistaken.actor.key_id), "reason": "It was wrong."})
    owner.store("Cleo rows on Sundays.", user_id="cleo")
    erase(owner, user_id="cleo")
    with team.inside():
        ExpiredOperation.objects.create(
            id=uuid4(), realm_id=team.project.id, loaded_archive=False, created_at=timezone.now()
        )
    done(owner, "POST", "/snapshots", {"name": "spring"})
    done(owner, "POST", "/exports", {"format": "csv"})


def _evaluate(team, owner):
    asked, unmet = parse(Search, {"query": "pets", "rerank": False, **ANA}), saved.Quote("parrot", Scope("ana"))
    actor = owner.actor
    with team.inside():
        saved.save(actor, "Knows the parrot", asked, must=[unmet], must_not=[])
        saved.run(actor)
        # Searches are counted once their hour is over.
        LoggedRecall.objects.update(created_at=timezone.now() - timedelta(hours=2))
        count_hours(actor.workspace_id)


def _add_people(team, owner):
    workspace_id, person = team.project.workspace_id, people.ensure("irena@example.com")
    membership = members.add(members.operator_in(workspace_id), person, "owner")
    members.actor_for(membership, team.project)
    owner.post("/invitations", {"email": "tomas@example.com", "role": "member"})
    links.sign_in_link(person)
    Client().force_login(person)
    TOTP.activate(person, generate_totp_secret())
    # These tables come with Django and allauth, and Keepwell's own features leave them empty.
    EmailConfirmation.create(EmailAddress.objects.get(user=person))
    provider = SocialApp.objects.create(provider="openid_connect", name="Example", client_id="keepwell")
    account = SocialAccount.objects.create(user=person, provider="example", uid="irena")
    SocialToken.objects.create(app=provider, account=account, token="invented")
    Group.objects.create(name="staff").permissions.add(Permission.objects.earliest("id"))


def _bill(team, scratch):
    """In a second workspace, since a plan would limit the first."""
    file = scratch / "plans.yaml"
    write_plans(file)
    plans = yaml.safe_load(file.read_text())
    plans["plans"]["pro"]["requests_per_minute"] = 600
    file.write_text(yaml.safe_dump(plans))
    with FakeStripe() as stripe, override_settings(**stripe.settings, PLANS_FILE=str(file)):
        list(set_up())
        shop = Shop(Team("halden"), stripe)
        shop.subscribe()
        shop.owner.store("Prefers the night train.", user_id="maya")
        shop.use(7)
        with mock.patch.object(notices.send_notices, "delay"):
            settle(shop.id)
        shop.work()


def leave_unfinished(owner):
    """Two jobs that no worker has begun."""
    with mock.patch.object(tasks.run_operation, "delay"):
        owner.post("/imports", b'{"text": "Keeps a canoe.", "user_id": "dag"}', format="jsonl")
        owner.post("/messages", {"messages": [{"role": "user", "content": "I live in Bergen."}], "user_id": "dag"})
