import ssl
from email import message_from_bytes, policy
from urllib.parse import quote

import numpy as np
import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from flows.harness import FEATURES, QUICK, customers
from integration.programs import free_port

import sensiflow

PASSWORD = "p@ss/word:1"
NAME = "Größe <b>\n."


class Mailbox:
    def __init__(self):
        self.mails, self.logins, self.answer = [], [], "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.answer.startswith("250"):
            self.mails.append(
                (envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default))
            )
        return self.answer

    def authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append(given.password.decode())
        return AuthResult(success=self.logins[-1] == PASSWORD, handled=False)


@pytest.fixture
def mailbox(authority, tmp_path, monkeypatch):
    """A server that wants STARTTLS and a password. Its URL is in MAIL."""
    tls, box = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Mailbox()
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    strict = {"tls_context": tls, "require_starttls": True, "auth_required": True}
    port, names = free_port(), {"server_hostname": "localhost", "ready_timeout": 60}
    server = Controller(box, "127.0.0.1", port, authenticator=box.authenticate, **strict, **names)
    addresses = "from=watch@example.org&to=ann@example.org,bo@example.org"
    monkeypatch.setenv("MAIL", f"mailtos://watch:{quote(PASSWORD, safe='')}@127.0.0.1:{port}?{addresses}")
    server.start()
    yield box
    server.stop()


@pytest.fixture
def audit(tmp_path):
    def model(X):
        return np.tanh(X.to_numpy() @ [2, 1.5, 1, 0])

    def run(seed, stuck=False):
        X = customers(seed=seed)[FEATURES].rename(columns={"tenure": NAME})
        where = {"db": str(tmp_path / "history.db"), "dashboard": "https://example.org/sensiflow"}
        X = X.assign(**{NAME: 0.5}) if stuck else X
        return sensiflow.audit(model, X, name="churn", alert="env:MAIL", version="1", **where, **QUICK)

    run(0)
    return run


def test_each_reader_gets_one_mail_when_a_fault_starts_and_one_when_it_ends(mailbox, audit):
    started, _, ended = audit(1, stuck=True), audit(2, stuck=True), audit(3)
    assert [to for to, _ in mailbox.mails] == [["ann@example.org"], ["bo@example.org"]] * 2
    first, last = mailbox.mails[0][1], mailbox.mails[-1][1]
    assert "Größe <b>" in first["Subject"] and last["Subject"] == " ".join(ended.alerts[0].title.splitlines())
    assert first.get_content_type() == "text/plain"
    assert first.get_content().split() == started.alerts[0].body.split()
    assert f"https://example.org/sensiflow/run?id={started.run_id}" in first.get_content()


def test_mail_that_the_server_puts_off_comes_with_the_next_run(mailbox, audit, caplog):
    mailbox.answer = "451 Try again later"
    (problem,) = audit(1, stuck=True).problems
    assert "did not take an alert" in problem and mailbox.mails == []
    mailbox.answer = "250 OK"
    assert not audit(2, stuck=True).problems and len(mailbox.mails) == 2
    assert "ss/w" not in problem + caplog.text


def test_the_password_goes_to_no_server_whose_certificate_is_unknown(mailbox, audit, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert audit(1, stuck=True).problems and mailbox.logins == []
