"""Passwords and TLS, on the way to NATS."""

import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from case import ROOT
from replicated import Replicated
from wire import PATIENCE_S, free_port


@mock.patch.dict(os.environ, TSAN_OPTIONS=f"suppressions='{ROOT}/tests/e2e/nats_tls.supp'")
class Tls(Replicated):
    def setUp(self):
        super().setUp()
        subprocess.run("openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key.pem "
                       "-out cert.pem -addext subjectAltName=DNS:localhost".split(),
                       cwd=self.folder, check=True, capture_output=True)
        self.cert, self.key = self.folder / "cert.pem", self.folder / "key.pem"

    def test_a_password_and_mutual_tls_are_used_and_never_logged(self):
        nats = self.start_nats("--user", "me", "--pass", "secret", "--tlsverify", "--tlscert", self.cert,
                               "--tlskey", self.key, "--tlscacert", self.cert)
        url = f"tls://me:secret@localhost:{nats.port}"
        tls = "--nats-ca", self.cert, "--nats-cert", self.cert, "--nats-key", self.key
        self.start_writer(*tls, url=url)
        self.assertEqual(self.start_replica(*tls, url=url).step(), 1)
        for flags in [(url.replace("secret", "secrets"), *tls), (url, *tls[2:]),
                      (url, "--nats-ca", "none.pem"), (url, *tls, "--nats-credentials", "none.creds")]:
            line = self.fail_to_start("--replica-of", *flags)
            self.assertIn("cannot use NATS", line)
            self.assertNotIn("secret", line)

    def test_the_certificates_of_the_system_are_trusted_for_their_own_names(self):
        nats = self.start_nats("--tls", "--tlscert", self.cert, "--tlskey", self.key)
        url, system = f"tls://localhost:{nats.port}", {"SSL_CERT_FILE": str(self.cert)}
        self.start_writer(url=url, env=system)
        self.assertEqual(self.start_replica(url=url, env=system).step(), 1)
        self.assertIn("mismatch", self.fail_to_start("--replica-of", f"tls://127.0.0.1:{nats.port}", **system))


class Access(Replicated):
    def test_a_peer_that_stalls_in_the_handshake_is_left_and_tried_again(self):
        def stall():
            for _ in range(2):  # A daemon has two connections.
                peer = self.enterContext(listener.accept()[0])
                peer.sendall(b'INFO {"proto":1,"tls_required":true,"max_payload":1048576}\r\n')

        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(PATIENCE_S)
        with ThreadPoolExecutor() as pool:
            first = pool.submit(stall)
            self.start("--publish", f"tls://127.0.0.1:{listener.getsockname()[1]}")
            first.result()
        stall()
        self.assertEqual(self.connect().spawn(), 1)
        self.daemon.stop()
        self.assertIn("is tried again: Timeout", self.daemon.log())

    def test_a_percent_sign_is_taken_as_it_stands_and_then_as_an_escape(self):
        self.start_nats(settings="""authorization { users: [
            {user: a, password: "100%secret%41"}, {user: b, password: "sec,ret%"}] }""")
        host = f"127.0.0.1:{self.nats.port}"
        self.start_writer(url=f"nats://a:100%secret%41@127.0.0.1:{free_port()},{host}")
        self.assertEqual(self.start_replica(url=f"nats://b:sec%2Cret%25@{host}").step(), 1)
        self.assertIn("Authorization Violation", self.fail_to_start("--replica-of", f"a:%secret@{host}"))

    def test_no_part_of_a_secret_is_logged_from_a_url_that_is_wrong(self):
        host = f"127.0.0.1:{self.start_nats('--auth', '%secret').port}"
        self.start_writer(url=f"nats://%secret@{host}")
        for url in f"nats://%secrets@{host}", f"nats://me:secret,s@{host}", "nats://me:secret":
            line = self.fail_to_start("--replica-of", url, "--log-level", "debug")
            self.assertIn("cannot use NATS", line)
            self.assertNotIn("secret", line)
