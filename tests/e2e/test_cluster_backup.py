"""The manual's backup of a cluster, by the requests that `nats stream backup` and `restore` make."""

import json
import re

from case import ROOT
from clustered import Clustered, persist
from wire import Client

STREAM = re.search(r"nats stream backup (\S+)", (ROOT / "docs/cluster.md").read_text())[1]
RULES = """
define { name = "Stock", type = "u32" }
worldd.procedure("pick", {}, function(_, from)
  local stock = get(from, "Stock")
  stock.value = stock.value - 1
  return stock.value
end)
"""


class StreamCopier(Client):
    def __init__(self, nats):
        super().__init__(nats.port)
        self.send(b'CONNECT {"verbose":false,"headers":true}\r\nSUB answer 1\r\nSUB chunk 2\r\n')

    def publish(self, subject, body):
        self.send(b"PUB %s answer %d\r\n%s\r\n" % (subject.encode(), len(body), body))

    def receive(self):
        """The next message's subject and body."""
        words = next(line for line in self.lines if line.startswith((b"MSG", b"HMSG"))).split()
        header_size = int(words[-2]) if words[0] == b"HMSG" else 0
        return words[1], self.lines.read(int(words[-1]) + 2)[header_size:-2]

    def back_up(self):
        """Its description and its chunks. They are too few for NATS to wait for acknowledgements."""
        self.publish(f"$JS.API.STREAM.SNAPSHOT.{STREAM}", b'{"deliver_subject":"chunk"}')
        received = {b"answer": [], b"chunk": []}
        while not received[b"answer"] or b"" not in received[b"chunk"]:
            subject, body = self.receive()
            received[subject].append(body)
        answer = json.loads(received[b"answer"][0])
        return {key: answer[key] for key in ("config", "state")}, received[b"chunk"]

    def restore(self, description, chunks):
        self.publish(f"$JS.API.STREAM.RESTORE.{STREAM}", json.dumps(description).encode())
        subject = json.loads(self.receive()[1])["deliver_subject"]
        for chunk in chunks:
            self.publish(subject, chunk)
            _, answer = self.receive()
        assert "error" not in json.loads(answer), answer


class Backup(Clustered):
    def test_a_restored_stream_has_the_worlds_ids_scripts_and_tokens_of_its_backup(self):
        copier = StreamCopier(self.nats)
        self.addCleanup(copier.close)
        admin = self.node("a")
        admin.call("system.load", name="rules", source=RULES)
        tenant = admin.spawn(Stock=10)
        token = admin.call("auth.issue", entity=tenant, call=["pick"], stored=True)["token"]
        admin.call("world.create", world="yard")
        self.nodes["a"].stop()
        backup = copier.back_up()

        admin = self.node("a")
        admin.call("entity.despawn", entity=tenant)
        persist(lambda: admin.call("world.drop", world="yard"))
        self.nodes["a"].stop()
        self.nats.ask(f"STREAM.DELETE.{STREAM}")
        copier.restore(*backup)

        admin = self.node("b")
        self.assertEqual(admin.rows(), {tenant: {"Stock": 10}})
        self.assertEqual(persist(lambda: admin.rows(world="yard")), {})
        self.assertEqual(self.connect(token).call("procedure.call", name="pick"), {"value": 9})
