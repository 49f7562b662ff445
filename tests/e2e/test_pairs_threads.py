"""Everything at once, on one thread and beside a busy world."""

import test_threads
from pairs_case import PairsCase
from store_case import DATA
from wire import Mirror, eventually, request


class Threads(PairsCase):
    start_gated, release = test_threads.Threads.start_gated, test_threads.Threads.release
    inside, loads, hold = test_threads.Threads.inside, test_threads.Threads.loads, test_threads.Threads.hold

    def test_a_match_needs_only_one_thread(self):
        self.play_a_match(self.admin(*DATA, "--threads", 1))

    def test_a_match_goes_on_beside_a_busy_world(self):
        self.start_gated(test_threads.SAFE, *self.template(), *DATA, "--threads", 2)
        self.hold("a")
        self.play_a_match(self.w)
        self.assertEqual(self.loads()["a"]["state"], "running")

    def test_a_busy_world_holds_up_its_forks_and_calls_about_its_past_but_no_stream_that_is_there(self):
        self.start_gated(test_threads.SAFE, "--threads", 2, "--retain", 60)
        self.release()
        self.w.call("world.step", world="a", count=3)
        replay = Mirror(self.connect(), "*", world="a", at=1, speed=0)
        self.write("inside", "")
        self.write("hold", "")
        self.hold("a")
        asker = self.connect().send(request("query.count", world="a", query="*", at=1))
        forker = self.connect().send(request("world.create", world="copy", fork={"world": "a", "at": 1}))
        eventually(lambda: self.loads()["a"]["queued"] == 2)
        replay.client.call("stream.seek", stream=replay.stream, at=2)
        self.assertEqual(replay.next()["tick"], 2)
        self.release()
        self.assertEqual((asker.reply()["result"], forker.reply()["result"]), ({"count": 0}, {}))
