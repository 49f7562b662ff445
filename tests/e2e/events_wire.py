"""A plain reader of server-sent events."""

import http.client
import json
from urllib.parse import urlencode

from wire import PATIENCE_S


def url(path, **params):
    return path + "?" + urlencode(params, doseq=True)


class Events:
    def __init__(self, case, path, connection=None, **headers):
        self.connection = connection or http.client.HTTPConnection("127.0.0.1", case.daemon.port, timeout=PATIENCE_S)
        self.connection.request("GET", path, headers=headers)
        self.response = self.connection.getresponse()
        case.addCleanup(self.close)
        case.assertEqual((self.response.status, self.response.headers["Content-Type"]), (200, "text/event-stream"))
        self.last_id = None

    def close(self):
        self.response.close()
        self.connection.close()

    def next(self):
        """The next event's name and data; None once the response has ended."""
        fields = {}
        for line in self.response:
            if line == b"\n" and "data" in fields:
                self.last_id = fields.get("id", self.last_id)
                return fields.get("event", "message"), json.loads(fields["data"], object_pairs_hook=without_repeats)
            name, _, value = line.decode().rstrip("\n").partition(": ")
            assert name != "data" or "data" not in fields, "an event is one line"
            fields[name] = value
        return None

    def frame(self):
        name, frame = self.next()
        assert (name, frame.pop("cursor")) == ("message", self.last_id), frame
        return frame


def without_repeats(pairs):
    assert len(dict(pairs)) == len(pairs), [key for key, _ in pairs]
    return dict(pairs)
