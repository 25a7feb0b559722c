"""One customer's life on a real server, from signing up to cancelling, while its worker is killed."""

import email
import re
import threading
from collections import Counter
from queue import Queue
from socketserver import StreamRequestHandler, ThreadingTCPServer

import httpx2
import pytest
from django.conf import settings

from keepwell.billing.payments.catalogue import event_name, set_up
from tests.billing.payments.fake.server import METER_EVENTS
from tests.live import Server, eventually

PLACES = ["Oslo", "Lima", "Cairo", "Quito", "Perth", "Kyoto", "Accra", "Porto", "Hanoi", "Sofia", "Dakar"]


class Postbox(StreamRequestHandler):
    """Enough SMTP to take a message."""

    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.inbox.put(email.message_from_bytes(b"".join(iter(self.rfile.readline, b".\r\n"))))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


@pytest.fixture
def mail_server():
    with ThreadingTCPServer(("127.0.0.1", 0), Postbox) as server:
        server.inbox = Queue()
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server(stripe, mail_server):
    list(set_up())
    server = Server()
    configured = stripe.settings | {
        "PLANS_FILE": settings.PLANS_FILE,
        "SIGNUP": "open",
        "EMAIL_URL": f"smtp://127.0.0.1:{mail_server.server_address[1]}",
        "PUBLIC_URL": server.url,
        "LEASE_SECONDS": "3",
    }
    server.env |= {f"KEEPWELL_{name}": value for name, value in configured.items()}
    with server:
        yield server


def sign_up(server, inbox, workspace):
    with httpx2.Client(base_url=server.url, follow_redirects=True, timeout=90, trust_env=False) as browser:

        def submit(url, **fields):
            [token, *_] = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(url).text)
            reply = browser.post(url, data={"csrfmiddlewaretoken": token, **fields}, follow_redirects=False)
            assert reply.status_code == 302, reply.text

        submit("/accounts/signup/", email="ada@example.com", password1="correct horse battery")
        submit(re.search(r"http\S+/accounts/\S+", inbox.get(timeout=90).get_payload(decode=True).decode())[0])
        submit("/accounts/workspaces/new/", name=workspace)
    made = server.run("keys", "create", "--workspace", workspace, "--project", "default", "--role", "owner")
    assert made.returncode == 0, made.stderr
    return made.stdout.strip()


def test_from_sign_up_to_cancellation_the_calls_our_usage_and_stripes_meters_agree(server, stripe, mail_server):
    key = sign_up(server, mail_server.inbox, "lovelace")
    places = iter(PLACES)
    free = Counter()
    pro = Counter()
    scale = Counter()

    def call(method, path, body=None, *, expect=(200, 201, 202), **options):
        reply = server.call(method, f"/v1{path}", body, key=key, **options)
        assert reply.status in expect, reply.text
        return reply.json

    def use(tally, *, writes=0, searches=0):
        for number in range(writes):
            memory = {"text": f"Ada has been to {next(places)}.", "user_id": "ada"}
            for _ in range(2):
                call("POST", "/memories", memory, headers={"Idempotency-Key": f"{id(tally)}-{number}"})
        for _ in range(searches):
            call("POST", "/search", {"query": "travel", "user_id": "ada", "rerank": False})
        tally.update(writes=writes, searches=searches)

    def billing_shows(**expected):
        for body, signature in stripe.take_webhooks():
            headers = {"Stripe-Signature": signature}
            httpx2.post(f"{server.url}/stripe/webhook", content=body, headers=headers, timeout=90).raise_for_status()
        eventually(lambda: call("GET", "/billing").items() >= expected.items())

    def meters(counts):
        return {name: counts[name] for name in ("writes", "searches", "extracted_messages")}

    use(free, writes=3, searches=2)
    assert "writes" in call("POST", "/memories", {"text": "One more.", "user_id": "ada"}, expect=[402])["detail"]

    subscription = stripe.pay_checkout(call("POST", "/billing/checkout", {"plan": "pro"})["url"])
    customer = subscription["customer"]
    killed = threading.Event()
    # Stripe has taken the event, and the worker dies before it hears so.
    stripe.fail(METER_EVENTS, lambda: (server.kill("worker"), killed.set()))
    billing_shows(plan="pro")
    use(pro, writes=7, searches=8)
    assert killed.wait(90)
    assert meters(call("GET", "/usage")["meters"]) == meters(pro)
    assert call("GET", "/usage")["estimated_overage"] == 2.5

    call("PUT", "/billing/plan", {"plan": "scale"})
    billing_shows(plan="scale")
    use(scale, writes=1, searches=21)
    said = {"messages": [{"role": "user", "content": "Thanks, that is all."}], "user_id": "ada"}
    operation = call("POST", "/messages", said)["id"]
    server.kill("worker")
    eventually(lambda: call("GET", f"/operations/{operation}?wait=5")["status"] == "succeeded")
    scale.update(extracted_messages=1)
    assert meters(call("GET", "/usage")["meters"]) == meters(scale)

    stripe.fail(METER_EVENTS, 429, "drop")
    use(scale, searches=1)
    assert call("POST", "/billing/cancel", {"at_once": True})["plan"] == "free"
    billing_shows(plan="free", status="none")

    [counted] = call("GET", "/usage/breakdown?by=project")["results"]
    assert meters(counted["meters"]) == meters(free + pro + scale)
    assert {name: stripe.total(customer, event_name(name)) for name in meters(pro)} == meters(pro + scale)
    assert stripe.invoiced(customer, event_name("writes")) == [(7, 100), (1, 0)]
    assert stripe.invoiced(customer, event_name("searches")) == [(8, 150), (22, 50)]
    assert (subscription["status"], stripe.overlaps) == ("canceled", [])
    reconciled = server.run("billing", "reconcile", "--settle", "0")
    assert reconciled.returncode == 0, reconciled.stdout + reconciled.stderr
    assert "lovelace\tsearches\t30\t30" in reconciled.stdout
