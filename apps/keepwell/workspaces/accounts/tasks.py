"""The worker sends notices, and removes what has expired."""

from celery import shared_task
from django.contrib.sessions.models import Session
from django.utils import timezone

from keepwell.workspaces.accounts import mail, people
from keepwell.workspaces.accounts.models import CacheEntry, Invitation, Notice, SignInLink


@shared_task(name="keepwell.send_notices")
def send_notices() -> None:
    mail.send_notices()


@shared_task(name="keepwell.resend_notices")
def resend_notices() -> None:
    mail.send_notices()


@shared_task(name="keepwell.tidy_accounts")
def tidy_accounts() -> None:
    now = timezone.now()
    Session.objects.filter(expire_date__lt=now).delete()
    CacheEntry.objects.filter(expires__lt=now).delete()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    Invitation.objects.filter(expires_at__lt=now).delete()
    Notice.objects.filter(created_at__lt=now - mail.TRIED_FOR).delete()
    people.forget_unverified()
