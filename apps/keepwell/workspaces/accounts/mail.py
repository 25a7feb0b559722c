"""Sends e-mail, and the notices that are waiting."""

import logging
from datetime import timedelta
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import transaction

from keepwell.core.errors import Unavailable
from keepwell.workspaces.accounts.models import Notice

logger = logging.getLogger(__name__)

LOCAL_OWNER = "owner@localhost"
TRIED_FOR = timedelta(days=3)


def send(address: str, subject: str, body: str) -> None:
    # On the mail server, `localhost` would be someone else.
    if address == LOCAL_OWNER:
        return
    try:
        EmailMessage(settings.EMAIL_SUBJECT_PREFIX + " ".join(subject.split()), body, to=[address]).send()
    except (OSError, ValueError) as error:
        logger.exception("An e-mail was not sent; check KEEPWELL_EMAIL_URL")
        raise Unavailable("The mail server did not take the e-mail; try again later.", code="mail_failed") from error


def send_notices() -> None:
    waiting = Notice.objects.select_related("membership__person").select_for_update(skip_locked=True, of=["self"])
    # Oldest first, so that an owner reads them in the order that things happened.
    for notice_id in Notice.objects.order_by("id").values_list("id", flat=True):
        try:
            with transaction.atomic():
                for notice in waiting.filter(id=notice_id):
                    send(notice.membership.person.email, notice.subject, notice.body)
                    notice.delete()
        except Unavailable as error:
            # One refused address must not hold up the rest, but a server that is down would cost a timeout each.
            if not isinstance(error.__cause__, SMTPRecipientsRefused | SMTPDataError | ValueError):
                return
