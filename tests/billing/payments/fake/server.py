"""The account behind HTTP: keys, idempotency, faults on demand, and signed webhooks."""

import hmac
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.billing.payments.fake.account import ROUTES, Account
from tests.billing.payments.fake.forms import Refused, decode, require

KEY = "sk_test_keepwell"
SNAPSHOT_SECRET = "whsec_snapshot"
THIN_SECRET = "whsec_thin"
METER_EVENTS = "POST /v1/billing/meter_events"


def signature(body, secret=SNAPSHOT_SECRET, *, age=0):
    moment = int(time.time()) - age
    return f"t={moment},v1={hmac.new(secret.encode(), b'%d.%s' % (moment, body), 'sha256').hexdigest()}"


class FakeStripe(Account):
    def __init__(self):
        super().__init__()
        self.calls = []
        self.overlaps = []
        self.down = False
        self._faults = []
        self._replies = {}
        self._busy = set()
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stripe = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.settings = {
            "STRIPE_SECRET_KEY": KEY,
            "STRIPE_WEBHOOK_SECRET": f"{SNAPSHOT_SECRET},{THIN_SECRET}",
            "STRIPE_API_URL": self.url,
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, where, *faults):
        """The next calls that start with `where` each get a fault.

        A status refuses the call. "drop" carries it out and hangs up. A function runs between the effect and the reply.
        """
        self._faults += [(where, fault) for fault in faults]

    def a_day_passes(self):
        self.identifiers.clear()
        self._replies.clear()

    def take_webhooks(self):
        """The body and signature of each event that is waiting."""
        with self._lock:
            events = self.events
            self.events = []
        for event in events:
            body = json.dumps(event).encode()
            yield body, signature(body, THIN_SECRET if event["object"] == "v2.core.event" else SNAPSHOT_SECRET)

    def answer(self, where, form, headers):
        """A status and a body, or None to hang up."""
        with self._lock:
            self.calls.append(where)
            planned = next((one for one in self._faults if where.startswith(one[0])), None)
            fault = planned and self._faults.pop(self._faults.index(planned))[1]
        require(not self.down, "Stripe is down.", status=503, kind="api_error")
        require(not isinstance(fault, int), "Not now.", status=fault, kind="api_error")
        require(headers["Authorization"] == f"Bearer {KEY}", "Invalid API Key provided.", status=401)
        require(headers["Stripe-Version"], "Name a version.")
        require("telemetry" not in str(headers).lower(), "Keepwell sends no telemetry.")
        if where.startswith("POST"):
            require(headers["Content-Type"] == "application/x-www-form-urlencoded", "Send a form.")
        found = [(match, known, handler) for pattern, known, handler in ROUTES if (match := pattern.fullmatch(where))]
        require(found, f"Unrecognized request URL ({where}).", status=404)
        [(match, known, handler)] = found
        given = decode(form, known)
        lane = (given["event_name"], given["payload"]["stripe_customer_id"]) if where == METER_EVENTS else object()
        with self._lock:
            if lane in self._busy:
                self.overlaps.append(lane)
                raise Refused("One call at a time for a customer and meter.", status=429, code="rate_limit")
            reply = self._once(
                headers["Idempotency-Key"], (where, form), lambda: handler(self, *match.groups(), **given)
            )
            self._busy.add(lane)
        try:
            if callable(fault):
                fault()
        finally:
            self._busy.discard(lane)
        return None if fault == "drop" else (200, reply)

    def _once(self, key, request, act):
        if key not in self._replies:
            reply = json.dumps(act())
            if key is None:
                return reply
            self._replies[key] = (request, reply)
        first, reply = self._replies[key]
        require(first == request, "Keys can only be used with the same parameters.", kind="idempotency_error")
        return reply


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        path, _, query = self.path.partition("?")
        form = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode() or query
        try:
            answer = self.server.stripe.answer(f"{self.command} {path}", form, self.headers)
        except Refused as refusal:
            answer = refusal.status, json.dumps(refusal.body)
        if answer:
            with suppress(ConnectionError):  # the caller gave up
                self.send_response(answer[0])
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(answer[1].encode())

    do_GET = do_POST = do_DELETE = serve  # noqa: N815

    def log_message(self, *_):
        pass
