"""The broker and the mail server hear nothing until they show a trusted certificate for their name."""

import runpy
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from socketserver import TCPServer

import pytest
from celery import Celery
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from keepwell.core.errors import Invalid, Unavailable
from keepwell.workspaces.accounts import mail
from keepwell_platform import services

CASES = pytest.mark.parametrize(
    ("issuer", "name", "trusted"),
    [("ours", "localhost", True), ("unknown", "localhost", False), ("ours", "other.example", False)],
)


class Authority:
    def __init__(self, folder, name):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name.from_rfc4514_string(f"CN={name}")
        self.file = folder / f"{name}.pem"
        signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        self.file.write_bytes(self._sign(self.name, self.key, x509.BasicConstraints(True, None), signs))

    def server_context(self, host):
        key = ec.generate_private_key(ec.SECP256R1())
        subject = x509.Name.from_rfc4514_string(f"CN={host}")
        certificate = self._sign(subject, key, x509.SubjectAlternativeName([x509.DNSName(host)]))
        private = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        chain = self.file.with_name("server.pem")
        chain.write_bytes(certificate + private)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(chain)
        return context

    def _sign(self, subject, key, *extensions):
        now = datetime.now(UTC)
        day = timedelta(days=1)
        builder = x509.CertificateBuilder(
            self.name, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=True)
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        builder = builder.add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key()), False
        )
        return builder.sign(self.key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


@pytest.fixture
def authorities(tmp_path):
    return {name: Authority(tmp_path, name) for name in ("ours", "unknown")}


@contextmanager
def listening(context, *, before=(), greeting=b""):
    """Gives a port, and a list for what clients say under TLS. `before` is said in clear, line by line."""
    heard = []

    def serve(client, _address, _server):
        with suppress(OSError):
            client.settimeout(10)
            for number, line in enumerate(before):
                if number:
                    client.recv(1000)
                client.sendall(line)
            with context.wrap_socket(client, server_side=True) as secured:
                secured.sendall(greeting)
                heard.append(secured.recv(1000))

    with TCPServer(("127.0.0.1", 0), serve) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address[1], heard
        server.shutdown()


def settings_in(module):
    return runpy.run_path(find_spec(f"keepwell_platform.{module}").origin)


def connect_to_broker():
    """Through the settings, as every process does. It fails in any case, since the listener is no broker."""
    settings = settings_in("settings")
    with Celery(set_as_current=False, fixups=[]) as app:
        app.config_from_object(settings, namespace="CELERY")
        with app.connection_for_write() as connection, pytest.raises(connection.connection_errors) as failure:
            connection.ensure_connection(max_retries=0, reraise_as_library_errors=False)
    return str(failure.value)


@CASES
@pytest.mark.parametrize("url", ["rediss://:hush@localhost:{}/0", "amqps://me:hush@localhost:{}//"])
def test_the_broker_needs_a_trusted_certificate_for_its_name(monkeypatch, authorities, url, issuer, name, trusted):
    with listening(authorities[issuer].server_context(name)) as (port, heard):
        monkeypatch.setenv("KEEPWELL_BROKER_URL", url.format(port))
        monkeypatch.setenv("KEEPWELL_BROKER_CA_FILE", str(authorities["ours"].file))
        failure = connect_to_broker()

    assert any(heard) == trusted
    assert ("CERTIFICATE_VERIFY_FAILED" in failure) != trusted


@pytest.mark.parametrize(
    "url", ["rediss://localhost:{}", "rediss://localhost:{}?ssl_ciphers=HIGH", "amqps://localhost:{}"]
)
def test_a_private_authority_is_not_trusted_unless_it_is_named(monkeypatch, authorities, url):
    with listening(authorities["ours"].server_context("localhost")) as (port, heard):
        monkeypatch.setenv("KEEPWELL_BROKER_URL", url.format(port))
        assert "CERTIFICATE_VERIFY_FAILED" in connect_to_broker()

    assert not heard


@pytest.mark.parametrize(
    ("url", "ca_file", "cause"),
    [
        ("rediss://localhost?ssl_cert_reqs=none", "", "cannot turn off"),
        ("rediss://localhost?ssl_cert_reqs=requierd", "", "cannot turn off"),
        ("rediss://localhost?ssl_check_hostname=false", "", "cannot turn off"),
        ("amqps://localhost", "missing.pem", "PEM certificates"),
        ("amqps://localhost", __file__, "PEM certificates"),
        ("redis://localhost", "ca.pem", "rediss://"),
    ],
)
def test_a_setting_that_would_skip_the_check_stops_the_start(monkeypatch, url, ca_file, cause):
    monkeypatch.setenv("KEEPWELL_BROKER_URL", url)
    monkeypatch.setenv("KEEPWELL_BROKER_CA_FILE", ca_file)

    with pytest.raises(Invalid, match=cause):
        services.broker_tls()


@CASES
@pytest.mark.parametrize("scheme", ["smtp+ssl", "smtp+tls"])
def test_so_does_the_mail_server(monkeypatch, settings, authorities, scheme, issuer, name, trusted):
    starttls = {"before": [b"220 hello\r\n", b"250-hello\r\n250 STARTTLS\r\n", b"220 go on\r\n"]}
    script = starttls if scheme == "smtp+tls" else {"greeting": b"220 hello\r\n"}
    with listening(authorities[issuer].server_context(name), **script) as (port, heard):
        monkeypatch.setenv("SSL_CERT_FILE", str(authorities["ours"].file))
        monkeypatch.setenv("KEEPWELL_EMAIL_URL", f"{scheme}://me:hush@localhost:{port}")
        for setting, value in settings_in("sign_in_settings").items():
            if setting.startswith("EMAIL_"):
                setattr(settings, setting, value)
        with pytest.raises(Unavailable) as failure:
            mail.send("ada@example.com", "Hello", "Hello")

    assert any(heard) == trusted
    assert isinstance(failure.value.__cause__, ssl.SSLCertVerificationError) != trusted
