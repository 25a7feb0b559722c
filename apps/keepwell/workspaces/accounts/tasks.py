"""What the worker does for this app."""

from django.contrib.sessions.models import Session
from django.utils import timezone

from keepwell.core.queues import DELIVERIES
from keepwell.workspaces.accounts import mail, people
from keepwell.workspaces.accounts.models import CacheEntry, Invitation, Notice, SignInLink
from keepwell.workspaces.tenants.tasks import scheduled


@scheduled("keepwell.resend_notices", every=60, queue=DELIVERIES)
def resend_notices() -> None:
    mail.send_notices()


@scheduled("keepwell.tidy_accounts", every=600)
def tidy_accounts() -> None:
    now = timezone.now()
    Session.objects.filter(expire_date__lt=now).delete()
    CacheEntry.objects.filter(expires__lt=now).delete()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    Invitation.objects.filter(expires_at__lt=now).delete()
    Notice.objects.filter(created_at__lt=now - mail.TRIED_FOR).delete()
    people.forget_unverified()
