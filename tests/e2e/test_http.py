"""HTTP as RFC 9110 and 9112 have it, who is let in, and the limit on connections."""

import email.utils
import json
import socket
import time

from case import Case
from wire import Client, Refused, eventually, request

PING = request("server.ping")


class Http(Case):
    def ask(self, text):
        """All that comes back."""
        client = self.connect().send(text.encode())
        client.socket.shutdown(socket.SHUT_WR)
        return client.lines.read().decode()

    def assert_statuses(self, statuses):
        self.assertEqual({text: int(self.ask(text + "\r\n\r\n")[9:12]) for text in statuses}, statuses)

    def test_a_response_has_the_date(self):
        date = self.start().http("/no")[2]["Date"]
        moment = email.utils.parsedate_to_datetime(date).timestamp()
        self.assertEqual(date, email.utils.formatdate(moment, usegmt=True))
        self.assertAlmostEqual(moment, time.time(), delta=300)

    def test_no_cache_gives_a_page_the_answer_to_a_request_without_its_origin(self):
        self.assertEqual(self.start().http("/query?query=Name")[2]["Vary"], "Origin")

    def test_request_lines_and_hosts_are_read_as_the_standard_says(self):
        self.start()
        host = " HTTP/1.1\r\nHost: localhost"
        self.assert_statuses({
            "GET http://localhost:1/healthz?a" + host: 200, "GET HTTP://localhost" + host: 200,
            "GET http://localhost/healthz HTTP/1.1\r\nHost: other.example": 200,
            "GET http://other.example/healthz" + host: 403, "GET http://localhost:@a.example/" + host: 400,
            "\r\n\r\nGET /healthz" + host: 200, "OPTIONS *" + host: 204,
            "GET /healthz HTTP/1.1": 400, "GET /healthz HTTP/1.0": 200,
            "GET /healthz HTTP/1.1\r\nHost:\r\nHost: localhost": 400, "GET /" + host + " a": 400,
            "GET /" + host + "\r\nConnection: a\r\nConnection: b": 200,
            "PROPFIND /" + host: 405, "BREW /" + host: 501, "GET / HTTP/2.0": 505,
            "GET /" + "a" * 40000 + host: 414})
        self.assertEqual(self.ask("NOT JSON\n" + PING.decode()).count("jsonrpc"), 2)

    def test_what_is_not_http_is_told_why(self):
        self.start()
        host = " HTTP/1.1\r\nHost: localhost"
        for text, saying in [("GET /query?query=Name, Health" + host, "percent-encode"),
                             ("GET /query?query=\x7f" + host, "percent-encode"),
                             ("GET /" + host + "\r\nOrigin: a\r\nOrigin: b", "the header origin is given twice"),
                             ("POST /rpc" + host + "\r\nContent-Length: x", "Content-Length")]:
            self.assertRegex(self.ask(text + "\r\n\r\n"), f"(?s)^HTTP/1.1 400 .*\r\n\r\n.*{saying}")

    def test_nothing_follows_a_chunked_request_in_http_1_0(self):
        self.start()
        text = ("POST /rpc HTTP/1.0\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n"
                f"{len(PING):x}\r\n{PING.decode()}\r\n0\r\n\r\n")
        self.assertEqual(self.ask(text * 2).count("result"), 1)

    def test_only_http_1_1_gets_100_continue(self):
        self.start()
        rest = f"\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {len(PING)}\r\n\r\n{PING.decode()}"
        self.assertEqual([self.ask(f"POST /rpc HTTP/{version}{rest}")[9:12] for version in ("1.1", "1.0")],
                         ["100", "200"])

    def test_an_upgrade_that_is_not_taken_leaves_the_body_a_body(self):
        self.start()
        text = self.ask("POST /rpc HTTP/1.1\r\nHost: localhost\r\nConnection: upgrade\r\nUpgrade: websocket\r\n"
                        f"Content-Length: {len(PING)}\r\n\r\n{PING.decode()}")
        self.assertEqual(json.loads(text.partition("\r\n\r\n")[2])["result"], {})

    def test_signs_of_a_proxy_are_refused_only_by_a_daemon_that_is_open_by_default(self):
        signs = [{"Forwarded": "for=192.0.2.7"}, {"X-Forwarded-For": "192.0.2.7"}, {"x-forwarded-proto": ""},
                 {"X-Real-IP": "192.0.2.7"}, {"Via": "1.1 proxy"}]
        for flags, status in ([], 403), (["--no-auth"], 200), (["--token", "secret"], 200):
            self.start(*flags)
            self.assertEqual([self.daemon.http("/rpc", PING, **sign)[0] for sign in signs], [status] * 5)
            self.assertEqual(self.daemon.http("/healthz", **signs[0])[0], 200)

    def test_local_tools_are_not_taken_for_proxies(self):
        self.start()
        self.assert_statuses({"GET /metrics HTTP/1.0\r\nHost: localhost": 200,
                              "GET /metrics HTTP/1.0\r\nConnection: close": 200,
                              "GET /metrics HTTP/1.0\r\nHost: localhost\r\nConnection: Keep-Alive": 200,
                              "GET /metrics HTTP/1.1\r\nHost: localhost\r\nConnection: close": 200})

    def test_a_refused_origin_is_logged_as_text_once_and_only_so_many_are(self):
        self.start()
        for origin in ["https://a.example\x9b%s"] * 3 + [f"https://{number}.example" for number in range(40)]:
            self.assertEqual(self.daemon.http("/rpc", PING, Origin=origin)[0], 403)
        lines = self.daemon.log().splitlines()
        self.assertRegex(lines[0], r'warn: refused 127.0.0.1:\d+: .* "https://a.example\\x9b%s" .*--allow-origin')
        self.assertEqual((len(lines), self.daemon.log().count("a.example")), (10, 1))

    def test_beyond_the_limit_each_is_refused_in_its_own_tongue_and_takes_no_place(self):
        first = self.world("--max-connections", 1)
        status, text, headers = self.daemon.http("/rpc", PING)
        self.assertEqual((status, headers["Retry-After"], Refused(json.loads(text)["error"]).kind),
                         (503, "1", "LimitExceeded"))
        with self.refused("LimitExceeded"):
            self.connect().call("server.ping")
        self.connect().send(b"GET / HT")
        first.close()
        eventually(lambda: self.daemon.http("/healthz")[0] == 200)

    def test_a_large_last_reply_is_not_cut_while_it_is_read(self):
        self.world().call("batch.spawn", count=12, components={"Note": "n" * 1000000})
        body = request("query.run", query="Note")
        with socket.socket() as plain:
            plain.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
            plain.connect(("127.0.0.1", self.daemon.port))
            client = Client(plain).send(b"POST /rpc HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
            text = b""
            for _ in range(13):  # For longer than a farewell lasts.
                text += client.lines.read(100000)
                time.sleep(0.5)
            text += client.lines.read()
            client.close()
        self.assertEqual(len(json.loads(text.partition(b"\r\n\r\n")[2])["result"]["rows"]), 12)
