"""Does what a form asks only once, however often the browser sends it.

After a double click the browser shows the answer to the second request. So that one gets a copy of the first answer.
"""

import hashlib
import secrets
import threading
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

import orjson
from cryptography.fernet import Fernet
from flask import Response, g, make_response, request, session
from flask.sessions import session_json_serializer
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, select, update
from sqlalchemy.exc import IntegrityError, SQLAlchemyError

from app.console.shared.security import require_csrf_token
from app.errors import Unavailable
from app.runtime import now
from models import Submission, db, writing

SUBMISSION = "submission"  # This input has a new secret each time a form is shown.
ANSWER_LIFETIME = timedelta(minutes=1)
CLAIM_LIFETIME = timedelta(minutes=15)  # A claim outlasts its request only if the worker dies.
PATIENCE_SECONDS, POLL_SECONDS = 120, 0.1
# A claim is a write. This limit keeps a flood of forms from people who are not signed in from starving routing.
_STRANGERS = threading.Semaphore(8)


def new_submission() -> str:
    return secrets.token_urlsafe(24)


def answer_once(act: Callable[[], ResponseReturnValue]) -> ResponseReturnValue:
    """Check the form's CSRF token and act, unless the same form has just had success. One that failed may try again."""
    if SUBMISSION not in request.form:
        require_csrf_token()
        return act()
    sent = _SentForm()
    # The first answer may have begun a new session, whose CSRF token this form lacks.
    if "visit" in session and (answer := sent.answer()) and answer["session"].get("visit") == session["visit"]:
        return _replay(answer)
    require_csrf_token()
    if g.user:
        return _act_or_wait(sent, act)
    if not _STRANGERS.acquire(blocking=False):
        raise Unavailable("Many people are signing in right now; try again in a moment")
    try:
        return _act_or_wait(sent, act)
    finally:
        _STRANGERS.release()


class _SentForm:
    """A form is the same as another if it has the same secret, address, inputs and files."""

    def __init__(self) -> None:
        content = hashlib.sha512(orjson.dumps([request.full_path, request.form.to_dict(flat=False)]))
        for _, file in request.files.items(multi=True):
            while chunk := file.read(2**20):
                content.update(chunk)
            file.seek(0)
        name, key = content.digest()[:32], content.digest()[32:]
        self.digest, self.cipher = name.hex(), Fernet(urlsafe_b64encode(key))
        self.row = Submission.digest == self.digest

    def claim(self) -> bool:
        try:
            with writing() as transaction:
                transaction.execute(delete(Submission).where(Submission.expires_at < now()))
                transaction.add(Submission(digest=self.digest, expires_at=now() + CLAIM_LIFETIME))
        except IntegrityError:
            return False
        return True

    def release(self) -> None:
        with suppress(SQLAlchemyError), writing() as transaction:  # The error that led here says more than this one.
            transaction.execute(delete(Submission).where(self.row))

    def store(self, response: Response) -> None:
        answer = {
            "response": (response.get_data(), response.status_code, list(response.headers)),
            "session": {**session},
        }
        sealed = self.cipher.encrypt(session_json_serializer.dumps(answer).encode())
        with writing() as transaction:
            transaction.execute(
                update(Submission).where(self.row).values(answer=sealed, expires_at=now() + ANSWER_LIFETIME)
            )

    def answer(self) -> dict[str, Any] | None:
        sealed = db.session.scalar(select(Submission.answer).where(self.row, Submission.expires_at >= now()))
        db.session.rollback()  # Hold no connection while waiting.
        return session_json_serializer.loads(self.cipher.decrypt(sealed).decode()) if sealed else None


def _act_or_wait(sent: _SentForm, act: Callable[[], ResponseReturnValue]) -> Response:
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while not sent.claim():
        if answer := sent.answer():
            return _replay(answer)
        if time.monotonic() > give_up_at:
            raise Unavailable("This form was already sent, and is still being worked on. Look at the result later")
        time.sleep(POLL_SECONDS)
    try:
        response = make_response(act())
    except Exception:
        sent.release()
        raise
    if response.status_code < 400:
        sent.store(response)
    else:
        sent.release()
    return response


def _replay(answer: dict[str, Any]) -> Response:
    session.clear()
    session.update(answer["session"])
    return Response(*answer["response"])
