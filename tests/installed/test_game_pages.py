"""The pages on making a game do what they say, when they are followed from top to bottom."""

import base64
import hmac
import http.client
import json
import re
import shutil
import time
import unittest
from contextlib import closing

from console import Console, steps
from installed import ROOT, shell
from wire import PATIENCE_S, eventually, request

EXAMPLES = ROOT / "docs/examples"


def blocks(page, language=r"\w+"):
    """Each code block, as the name that it is saved under (if any), its language and its text."""
    return re.findall(rf"(?:Save this as `([^`]*)`[^`\n]*:\n\n)?^```({language})\n(.*?)^```",
                      (ROOT / f"docs/{page}.md").read_text(), re.S | re.M)


def commands(page):
    return [text for _, _, text in blocks(page, "sh")]


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Pages(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.console = self.enterContext(Console())
        self.folder, self.type = self.console.folder, self.console.run

    def start(self, command):
        self.assertIn("listening on", self.type(f"{command.strip()} &"))

    def follow(self, page, daemon=None):
        """Saves its files and types its consoles, in order. Without `daemon`, its first `sh` block starts one."""
        self.assertTrue(blocks(page, "console"))
        if daemon:
            self.start(daemon)
        for name, language, text in blocks(page):
            if name:
                (self.folder / name).write_text(self.console.localize(text))
            elif language == "sh" and not daemon:
                self.start(daemon := text)
            for command, output in steps(f"```{language}\n{text}```"):
                self.assertEqual(self.type(command), output, command)

    def build_and_start(self, block):
        build, start = block.splitlines()
        self.assertEqual(shell(build, self.folder), "")
        self.start(start.removeprefix("build/"))

    def test_the_systems_move_bullets_deal_a_card_and_mint_coins_at_one_pace_through_a_reload(self):
        self.follow("systems")
        self.assertEqual(self.type("worldctl system load coins.lua; worldctl step 1800; worldctl count Coin"),
                         "tick 3605\n3\n")

    def test_the_module_builds_and_moves_what_has_a_velocity(self):
        shutil.copy(EXAMPLES / "c/drift.c", self.folder)
        self.build_and_start(commands("systems")[-1])
        self.type("worldctl spawn Position Velocity.x=1")
        eventually(lambda: self.type("worldctl count 'Position.x > 0'") == "1\n")

    def test_the_players_see_only_their_own_gold_and_chat(self):
        self.follow("players")

    def test_a_player_wins_a_match_and_inputs_move_and_hit(self):
        self.follow("matches")

    def test_a_json_web_token_joins_the_lobby_and_has_one_match_at_a_time(self):
        for name, _, text in blocks("matches", "lua"):
            (self.folder / name).write_text(text)
        secret = bytes(range(32))
        (self.folder / "jwks.json").write_text(json.dumps({"keys": [{"kty": "oct", "k": base64url(secret)}]}))
        self.start(commands("matches")[1].strip() + " --template guess.lua")
        claims = {"sub": "ann", "iss": "https://id.example.com", "aud": "my-game", "exp": int(time.time()) + 3600}
        signed = ".".join(base64url(json.dumps(part).encode()) for part in ({"alg": "HS256"}, claims))
        token = f"{signed}.{base64url(hmac.digest(secret, signed.encode(), 'sha256'))}"
        first, second = (self.type(f"worldctl --jwt {token} procedure call play") for _ in range(2))
        self.assertRegex(first, '^"guess-[0-9a-f]{16}"$')
        self.assertEqual(second, first)
        self.assertIn(json.loads(first), self.type("worldctl get user:ann Match"))

    def test_a_hero_is_extended_altered_and_renamed(self):
        self.follow("deploys", daemon="worldd")

    def test_a_player_who_asks_too_much_is_refused(self):
        self.follow("shares")

    def test_each_language_gets_the_shops_types_and_a_stale_file_is_noticed(self):
        (self.folder / "shop.lua").write_text(blocks("procedures", "lua")[0][2])
        self.start("worldd --script shop.lua")
        generate, compare = commands("types")
        self.assertEqual(self.type("worldctl dump > world.json\n" + generate + compare), "")
        for name in "world.ts", "world_types.py", "WorldTypes.cs", "worldd.d.lua":
            self.assertIn("potions", (self.folder / name).read_text())
        self.assertIn("Cursed", self.type("worldctl define Cursed\n" + compare))

    def test_the_games_first_step_fills_the_sea(self):
        for name in "core", "docs":
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / "build").mkdir()
        self.build_and_start(commands("game")[1])
        self.type(commands("game")[2].removeprefix("build/"))
        eventually(lambda: self.type("worldctl count Creature") == "5000\n")

    def test_the_arena_starts_by_hand_and_lets_only_its_page_call(self):
        for name in "lobby.lua", "match.lua":
            shutil.copy(EXAMPLES / "arena" / name, self.folder)
        self.start(commands("arena")[1].splitlines()[0])
        self.assertEqual(self.type("worldctl --guest anns-long-secret count Player"), "1\n")
        for origin, status in ("http://localhost:8000", 200), ("http://localhost:8001", 403):
            address = self.console.localize("127.0.0.1:7373")
            with closing(http.client.HTTPConnection(address, timeout=PATIENCE_S)) as daemon:
                daemon.request("POST", "/rpc", request("server.ping"), {"Origin": origin})
                self.assertEqual(daemon.getresponse().status, status)
