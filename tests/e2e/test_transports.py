"""TCP, the Unix socket, WebSocket and HTTP."""

import json
import socket

from case import Case
from websocket_wire import CLOSE, FINAL, MORE, PING_FRAME, PONG_FRAME, TEXT, call, frame, read_frame, upgrade
from wire import Client, eventually, request

PING = request("server.ping")
PONG = {"jsonrpc": "2.0", "id": 1, "result": {}}


class Transports(Case):
    def open_websocket(self):
        return upgrade(self.connect())

    def test_lines_may_have_a_bom_crlf_blanks_and_no_last_newline(self):
        self.start()
        client = self.connect().send(b"\xef\xbb\xbf" + PING[:-1] + b"\r\n\r\n\n" + PING[:-1])
        client.socket.shutdown(socket.SHUT_WR)
        self.assertEqual([json.loads(line) for line in client.lines], [PONG, PONG])

    def test_a_message_may_come_a_byte_at_a_time(self):
        self.start()
        client = self.connect()
        client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in PING:
            client.send(bytes([byte]))
        self.assertEqual(client.reply(), PONG)

    def test_pipelined_replies_keep_their_order_around_a_long_step(self):
        self.start()
        client = self.connect().send(request("world.step", 1, count=500) + request("world.info", 2))
        self.assertEqual([client.reply()["result"]["tick"] for _ in range(2)], [500, 500])

    def test_a_batch_answers_all_but_its_notifications(self):
        self.start()
        batch = [{"jsonrpc": "2.0", "method": "world.step"}, 7, json.loads(request("world.info"))]
        wrong, info = self.connect().send(json.dumps(batch).encode() + b"\n").reply()
        self.assertEqual((wrong["error"]["code"], info["result"]["tick"]), (-32600, 1))

    def test_the_connection_goes_on_after_each_kind_of_bad_message(self):
        self.start()
        client = self.connect()
        for text, code in [(b'{"a":01}', -32700), (b'"\xff"', -32700), (b"[1,]", -32700),
                           (b'"\\ud800"', -32700), (b"[]", -32600), (b'{"id":1}', -32600),
                           (request("server.pin")[:-1], -32601),
                           (request("server.ping", extra=1)[:-1], -32602),
                           (b"[" * 65 + b"]" * 65, -32000)]:
            self.assertEqual(client.send(text + b"\n").reply()["error"]["code"], code, text)
        self.assertEqual(client.call("server.ping"), {})

    def test_the_unix_socket_serves_and_is_taken_over_after_a_crash(self):
        self.start("--socket", "w.sock")
        self.assertIn("w.sock", self.fail_to_start("--socket", "w.sock"))
        self.daemon.kill()
        self.start("--socket", "w.sock")
        with socket.socket(socket.AF_UNIX) as unix:
            unix.connect(str(self.folder / "w.sock"))
            client = Client(unix)
            self.assertEqual(client.send(PING).reply(), PONG)
            client.close()
        self.daemon.stop()
        self.assertFalse((self.folder / "w.sock").exists())

    def test_a_websocket_takes_fragments_with_a_ping_between(self):
        self.start()
        client = self.open_websocket()
        client.send(frame(TEXT, PING[:9]) + frame(FINAL | PING_FRAME, b"hi") +
                    frame(FINAL | MORE, PING[9:]))
        self.assertEqual(read_frame(client), (PONG_FRAME, b"hi"))
        self.assertEqual(json.loads(read_frame(client)[1]), PONG)
        self.daemon.stop()
        self.assertEqual(json.loads(read_frame(client)[1])["method"], "connection.end")
        self.assertEqual(read_frame(client), (CLOSE, b"\x03\xe9the daemon is stopping"))

    def test_a_websocket_gets_a_large_reply_as_one_frame(self):
        self.world().spawn(Note="n" * 200000)
        client = self.open_websocket().send(frame(FINAL | TEXT, request("entity.get", entity=1)))
        self.assertEqual(len(json.loads(read_frame(client)[1])["result"]["components"]["Note"]),
                         200000)

    def test_a_websocket_gets_a_ping_between_very_large_replies_and_never_inside_one(self):
        self.world().spawn(Note="n" * 600000)
        client = self.open_websocket().send(frame(FINAL | TEXT, request("entity.get", entity=1)) * 2)
        kinds, payloads = zip(*(read_frame(client) for _ in range(3)))
        self.assertEqual(kinds, (TEXT, PING_FRAME, TEXT))
        self.assertEqual(json.loads(payloads[0])["result"]["components"]["Note"], "n" * 600000)

    def test_a_pong_and_a_close_frame_do_not_wait_behind_a_long_step(self):
        self.world().call("system.load", name="slow", source="function tick() for _ = 1, 200000 do end end")
        client = self.open_websocket().send(frame(FINAL | TEXT, request("world.step", count=1000000)))
        client.send(frame(FINAL | TEXT, PING) * 12000 + frame(FINAL | PING_FRAME, b"hi"))
        self.assertEqual(read_frame(client), (PONG_FRAME, b"hi"))
        client.send(frame(FINAL | CLOSE, b"\x03\xe8"))
        self.assertEqual((read_frame(client), client.lines.read()), ((CLOSE, b"\x03\xe8"), b""))

    def test_a_large_message_may_follow_a_login_at_once(self):
        self.world(token="secret")
        client = self.open_websocket().send(
            frame(FINAL | TEXT, request("auth.login", token="secret")) +
            frame(FINAL | TEXT, request("entity.spawn", components={"Note": "n" * 70000})))
        self.assertEqual([json.loads(read_frame(client)[1])["result"] for _ in range(2)],
                         [{"role": "admin"}, {"entity": 1}])

    def test_a_websocket_is_told_why_it_is_closed(self):
        world = self.world("--max-message", "1K", token="secret")
        token = world.call("auth.issue", entity=world.spawn())["token"]
        revoked, replaced, wordy, broken = (self.open_websocket() for _ in range(4))
        call(revoked, "auth.login", token=token)
        world.call("auth.revoke", token=token)
        world.call("server.keepalive", interval=3600, replaces=call(replaced, "server.keepalive", interval=3600)["key"])
        self.assertIn(b"LimitExceeded", read_frame(wordy.send(frame(FINAL | TEXT, b" " * 1025)))[1])
        broken.send(frame(FINAL | MORE, b""))
        for client, reason in (revoked, "revoked"), (replaced, "replaced"), (wordy, "oversized"):
            self.assertEqual(json.loads(read_frame(client)[1])["params"]["error"]["data"]["reason"], reason)
        for client, code, reason in [(revoked, 1008, b"its token was revoked"),
                                     (replaced, 1008, b"a newer connection replaces it"),
                                     (wordy, 1009, b"a message was too large"), (broken, 1002, b"")]:
            self.assertEqual((read_frame(client), client.lines.read()),
                             ((CLOSE, code.to_bytes(2, "big") + reason), b""))

    def test_http_answers_one_message_but_starts_no_stream(self):
        self.start()
        self.assertEqual(json.loads(self.daemon.http("/rpc", PING)[1]), PONG)
        refusal = json.loads(self.daemon.http("/rpc", request("stream.subscribe", query="*"))[1])
        self.assertEqual(refusal["error"]["data"]["kind"], "InvalidRequest")
        statuses = [self.daemon.http(path)[0] for path in ("/", "/healthz", "/rpc", "/ws", "/no")]
        self.assertEqual(statuses, [200, 200, 405, 426, 404])

    def test_only_own_and_allowed_origins_may_call(self):
        self.start("--allow-origin", "https://game.example/")
        origins = {f"http://127.0.0.1:{self.daemon.port}": 200, "https://game.example": 200,
                   "https://game.example.evil": 403, "null": 403}
        self.assertEqual({origin: self.daemon.http("/rpc", PING, Origin=origin)[0]
                          for origin in origins}, origins)
        status, _, headers = self.daemon.http("/rpc", None, "OPTIONS", Origin="https://game.example")
        self.assertEqual((status, headers["Access-Control-Allow-Origin"]),
                         (204, "https://game.example"))

    def test_an_open_daemon_refuses_a_foreign_host(self):
        self.start()
        self.assertEqual([self.daemon.http("/rpc", PING, Host=host)[0]
                          for host in ("localhost:1", "[::1]:1", "rebound.example")], [200, 200, 403])

    def test_ephemeral_entities_go_with_their_connection(self):
        world, owner = self.world(), self.connect()
        parent = owner.call("entity.spawn", ephemeral=True)["entity"]
        world.spawn(ChildOf=parent)
        kept = owner.spawn()
        owner.close()
        eventually(lambda: list(world.rows()) == [kept])
