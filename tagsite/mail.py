"""Mail leaves from a thread of its own, so that no page waits for it, nor shows whether any was sent."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend

logger = logging.getLogger(__name__)

_senders = ThreadPoolExecutor(2)  # a process that is ending waits for them


class BackgroundBackend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        _senders.submit(_deliver, email_messages)
        return len(email_messages)


def _deliver(messages: Sequence[EmailMessage]) -> None:
    try:
        get_connection(settings.EMAIL_DELIVERY).send_messages(messages)
    except Exception as error:  # each backend has its own errors
        logger.error("Mail could not be sent: %s", error)
