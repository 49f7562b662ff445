"""The pages on making a game do what they say, when they are followed from top to bottom."""

import base64
import contextlib
import hmac
import json
import pathlib
import re
import shlex
import shutil
import tempfile
import time
import unittest

from installed import ROOT, shell
from wire import Client, Daemon, eventually, free_port, request

EXAMPLES = ROOT / "docs/examples"


def blocks(page, language=r"\w+"):
    """Each as the name that the page saves it under, if any, its language and its text."""
    return re.findall(rf"(?:Save (?:this|it) as `([^`]*)`[^`\n]*:\n\n)?^```({language})\n(.*?)^```",
                      (ROOT / f"docs/{page}.md").read_text(), re.S | re.M)


def commands(page):
    return [text for _, _, text in blocks(page, "sh")]


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Pages(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "node_modules").mkdir()
        (self.folder / "node_modules/worldd").symlink_to(ROOT / "clients/js")
        self.daemon, self.address = None, f"127.0.0.1:{free_port()}"

    def start(self, command):
        """As that command does, but on the test's own port."""
        flags = ["--listen", self.address, "--rate", 30, *shlex.split(command)[1:]]
        self.daemon = self.enterContext(contextlib.closing(Daemon(*flags, cwd=self.folder)))

    def connect(self):
        return self.enterContext(contextlib.closing(Client(self.daemon.port)))

    def run_commands(self, text):
        return shell(f"export WORLDD_SERVER={self.address}\n{text}", self.folder)

    def follow(self, page):
        """Saves its files and types its consoles. Its first `sh` block starts the daemon, unless one runs."""
        self.assertTrue(blocks(page, "console"))
        for name, language, text in blocks(page):
            if name:
                (self.folder / name).write_text(text.replace("localhost:7373", self.address))
            elif language == "sh" and not self.daemon:
                self.start(text)
            elif language == "console":
                for command, output in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
                    self.assertEqual(self.run_commands(command), output, command)

    def test_the_systems_move_bullets_deal_a_card_and_mint_coins_at_one_pace_through_a_reload(self):
        self.follow("systems")
        self.assertEqual(self.run_commands("worldctl system load coins.lua; worldctl step 1800; worldctl count Coin"),
                         "tick 3605\n3\n")

    def test_the_module_builds_and_moves_what_has_a_velocity(self):
        shutil.copy(EXAMPLES / "c/drift.c", self.folder)
        build, start = commands("systems")[-1].splitlines()
        self.assertEqual(self.run_commands(build), "")
        self.start(start)
        world = self.connect()
        entity = world.spawn(Position={}, Velocity={"x": 1})
        eventually(lambda: world.get(entity)["Position"]["x"] > 0)

    def test_the_players_see_only_their_own_gold_and_chat(self):
        self.follow("players")

    def test_a_player_wins_a_match_and_inputs_move_and_hit(self):
        self.follow("matches")

    def test_a_json_web_token_joins_the_lobby_and_has_one_match_at_a_time(self):
        for name, _, text in blocks("matches", "lua"):
            (self.folder / name).write_text(text)
        secret = bytes(range(32))
        (self.folder / "jwks.json").write_text(json.dumps({"keys": [{"kty": "oct", "k": base64url(secret)}]}))
        self.start(commands("matches")[1] + " --template guess.lua")
        claims = {"sub": "ann", "iss": "https://id.example.com", "aud": "my-game", "exp": int(time.time()) + 3600}
        signed = ".".join(base64url(json.dumps(part).encode()) for part in ({"alg": "HS256"}, claims))
        player = self.connect()
        joined = player.call("auth.join", jwt=f"{signed}.{base64url(hmac.digest(secret, signed.encode(), 'sha256'))}")
        self.assertEqual(self.connect().get(joined["entity"])["Name"], "user:ann")
        self.assertEqual(player.call("procedure.call", name="play"), player.call("procedure.call", name="play"))

    def test_a_hero_is_extended_altered_and_renamed(self):
        self.start("worldd")
        self.follow("deploys")

    def test_a_player_who_asks_too_much_is_refused(self):
        self.follow("shares")

    def test_each_language_gets_the_shops_types_and_a_stale_file_is_noticed(self):
        self.start("worldd")
        world = self.connect()
        world.call("system.load", name="shop", source=blocks("procedures", "lua")[0][2])
        generate, compare = commands("types")
        self.assertEqual(self.run_commands("worldctl dump > world.json\n" + generate + compare), "")
        for name in "world.ts", "world_types.py", "WorldTypes.cs", "worldd.d.lua":
            self.assertIn("potions", (self.folder / name).read_text())
        world.call("component.define", name="Cursed")
        self.assertIn("Cursed", self.run_commands(compare))

    def test_the_games_first_step_fills_the_sea(self):
        for name in "core", "docs":
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / "build").mkdir()
        build, start = commands("game")[1].splitlines()
        self.assertEqual(self.run_commands(build), "")
        self.start(start)
        self.run_commands(commands("game")[2].removeprefix("build/"))
        world = self.connect()
        eventually(lambda: world.call("query.count", query="Creature")["count"] == 5000)

    def test_the_arena_starts_by_hand_and_lets_its_page_call(self):
        for name in "lobby.lua", "match.lua":
            shutil.copy(EXAMPLES / "arena" / name, self.folder)
        self.start(commands("arena")[1].splitlines()[0])
        self.assertEqual(self.run_commands("worldctl --guest anns-long-secret count Player"), "1\n")
        for port, status in (8000, 200), (8001, 403):
            self.assertEqual(self.daemon.http("/rpc", request("server.ping"), Origin=f"http://localhost:{port}")[0],
                             status)
