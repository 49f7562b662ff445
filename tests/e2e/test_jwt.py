"""Joining with JSON Web Tokens, whose keys these tests make."""

import base64
import datetime
import hmac
import json
import signal
import time

import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from match_case import MatchCase
from wire import Mirror, eventually

RSA = rsa.generate_private_key(65537, 2048)
P256, OTHER, P521 = map(ec.generate_private_key, [ec.SECP256R1(), ec.SECP256R1(), ec.SECP521R1()])
SECRET = b"0123456789abcdef" * 2
CHECKED = "--jwt-issuer", "https://id.example", "--jwt-audience", "game", "--max-joins", 1000


def encode(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def pem(key, form=serialization.PublicFormat.SubjectPublicKeyInfo):
    return key.public_key().public_bytes(serialization.Encoding.PEM, form).decode()


def certificate(key):
    name, now = x509.Name([]), datetime.datetime.now()
    return x509.CertificateBuilder(name, name, key.public_key(), 1, now, now).sign(key, hashes.SHA256()) \
        .public_bytes(serialization.Encoding.PEM).decode()


def jwk(key, **more):
    numbers = key.public_key().public_numbers()
    if key is RSA:
        return {"kty": "RSA", "n": encode(numbers.n.to_bytes(256, "big")), "e": "AQAB", **more}
    return {"kty": "EC", "crv": "P-256", **{axis: encode(getattr(numbers, axis).to_bytes(32, "big")) for axis in "xy"},
            **more}


def claims(**changes):
    usual = {"sub": "ann", "iss": "https://id.example", "aud": "game", "exp": int(time.time()) + 3600}
    return {name: value for name, value in {**usual, **changes}.items() if value is not None}


def token(key=P256, algorithm="ES256", kid=None, **changes):
    return jwt.encode(claims(**changes), key, algorithm, {"kid": kid} if kid else None)


def forge(header, secret=None, payload=None):
    body = ".".join(encode(part.encode()) for part in (json.dumps(header), payload or json.dumps(claims())))
    return f"{body}.{encode(hmac.digest(secret, body.encode(), 'sha256')) if secret else ''}"


class Tokens(MatchCase):
    def start_with(self, keys, flags=CHECKED):
        return self.lobby("--jwt-keys", self.write("keys", keys), *flags)

    def admits(self, given):
        reply = self.connect().send(json.dumps(
            {"jsonrpc": "2.0", "id": 1, "method": "auth.join", "params": {"jwt": given}}).encode() + b"\n").reply()
        self.assertTrue("result" in reply or reply["error"]["data"]["kind"] == "Unauthorized", reply)
        return "result" in reply

    def test_the_script_gets_the_subject_and_the_claims(self):
        admin = self.start_with(pem(P256))
        events = Mirror(self.connect("root"), events=["joined"])
        sent = claims(aud=["chat", "game"], name='Ånn "the" </b>')
        entities = {self.connect().call("auth.join", jwt=jwt.encode(sent, P256, "ES256"))["entity"] for _ in "ab"}
        admin.step()
        self.assertEqual((events.next()["events"][0]["data"], len(entities)),
                         ({"identity": "user:ann", "claims": sent}, 1))

    def test_bad_tokens_are_turned_away(self):
        public = pem(P256) + pem(RSA)
        self.start_with(public)
        head, body, signature = token().split(".")
        now = int(time.time())
        bad = {
            "expired": token(exp=now - 1), "no expiry": token(exp=None), "text as expiry": token(exp="9999999999"),
            "early": token(nbf=now + 3600), "unsigned": forge({"alg": "none"}), "no algorithm": forge({}),
            "number as algorithm": forge({"alg": 1}), "list as header": forge([]),
            "no signature": f"{head}.{body}.", "short signature": f"{head}.{body}.{signature[:8]}",
            "zero signature": f"{head}.{body}.{encode(bytes(64))}", "another key": token(OTHER),
            "altered": f"{head}.{token(sub='bob').split('.')[1]}.{signature}",
            "public key as secret": forge({"alg": "HS256"}, pem(RSA).encode()),
            "another algorithm": token(RSA, "RS512"), "audience": token(aud="chat"), "no audience": token(aud=None),
            "audiences": token(aud=["chat"]), "issuer": token(iss="https://id.example.org"),
            "no issuer": token(iss=None), "no subject": token(sub=None), "empty subject": token(sub=""),
            "zero in subject": token(sub="ann\0"), "empty": "", "dots": "..", "one part": head,
            "huge": token(picture="x" * 20000), "padded header": "A=AA.e30.AAAA",
            "padded claims": f"{head}.A===.{signature}", "padded signature": f"{head}.{body}.AAAAA=",
        }
        self.assertEqual([name for name, each in bad.items() if self.admits(each)], [])
        self.assertIn("its jwt has expired", self.daemon.log())
        self.assertTrue(self.admits(token(nbf=now + 5)) and self.admits(token(RSA, "RS256")))

    def test_a_signature_has_exactly_the_size_of_its_algorithm(self):
        self.start_with(json.dumps({"keys": [jwk(P256), jwk(RSA), {"kty": "oct", "k": encode(SECRET)}]}))
        for good in token(), token(RSA, "RS256"), token(SECRET, "HS256"):
            signed, text = good.rsplit(".", 1)
            whole = base64.urlsafe_b64decode(text + "==")
            signatures = whole, b"", whole[:-1], whole + b"\0", b"\0" + whole[:32] + b"\0" + whole[32:]
            self.assertEqual([self.admits(f"{signed}.{encode(each)}") for each in signatures], [True] + [False] * 4)
            self.assertTrue(self.admits(good + "=" * (-len(text) % 4)))

    def test_a_token_with_a_critical_extension_is_turned_away(self):
        self.start_with(json.dumps({"kty": "oct", "k": encode(SECRET)}))
        header = {"alg": "HS256", "bound_to": "a"}
        self.assertEqual([self.admits(forge(each, SECRET)) for each in (header, {**header, "crit": ["bound_to"]})],
                         [True, False])
        self.assertIn('its jwt has "crit"', self.daemon.log())

    def test_a_token_for_some_audience_needs_the_flag(self):
        self.start_with(pem(P256), ())
        self.assertEqual([self.admits(token()), self.admits(token(aud=None))], [False, True])
        self.assertIn("give --jwt-audience", self.daemon.log())

    def test_a_jwks_fixes_each_keys_algorithm(self):
        self.start_with(json.dumps({"keys": [
            {"kty": "OKP", "crv": "Ed25519", "x": encode(bytes(32))}, jwk(OTHER, use="enc"), jwk(P256, kid="one"),
            jwk(RSA, alg="PS384", kid="two", key_ops=["sign", "verify"]), {"kty": "oct", "k": encode(SECRET)},
            {"kty": "oct", "k": encode(SECRET[1:])}, {**jwk(P256), "crv": "p-256"},
            {**jwk(P256), "crv": "P-256K"}, jwk(OTHER, key_ops=["deriveKey"])]}))
        for cause in ("of 248 bits", 'whose "kty" is "OKP"', 'whose "use" is "enc"', 'whose "crv" is "p-256"',
                      'whose "crv" is "P-256K"', 'whose "key_ops" is ["deriveKey"]'):
            self.assertIn(f"passing over a key {cause}", self.daemon.log())
        good = token(), token(kid="one"), token(RSA, "PS384", "two"), token(SECRET, "HS256", "any")
        bad = (token(kid="two"), token(RSA, "RS256"), token(OTHER), token(SECRET, "HS512"), token(SECRET[1:], "HS256"),
               forge({"alg": "HS256"}, SECRET, '{"sub":"ann","sub":"bob"}'), forge({"alg": "HS256"}, SECRET, "[]"))
        self.assertEqual([*map(self.admits, good + bad)], [True] * len(good) + [False] * len(bad))

    def test_keys_as_people_save_them_and_again_on_sighup(self):
        self.start_with(pem(OTHER))
        p256, p521, rs256 = token(), token(P521, "ES512"), token(RSA, "RS256")
        files = [(b"\xef\xbb\xbf" + pem(P256).replace("\n", "\r\n").encode(), p256),
                 ("subject=CN = id\n" + certificate(RSA), rs256), (json.dumps(jwk(P256)).encode("utf-16"), p256),
                 (pem(RSA, serialization.PublicFormat.PKCS1).rstrip(), rs256), (pem(P521), p521)]
        for count, (content, given) in enumerate(files, 1):
            self.assertFalse(self.admits(given))
            self.write("keys", content)
            self.daemon.process.send_signal(signal.SIGHUP)
            eventually(lambda: self.daemon.log().count("SIGHUP: read the keys") == count)
            self.assertTrue(self.admits(given), content)
        self.write("keys", "{")
        self.daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: "the keys stay as they were" in self.daemon.log())
        self.assertTrue(self.admits(p521))

    def test_a_file_without_a_good_key_is_named_at_the_start(self):
        private = P256.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8,
                                     serialization.NoEncryption())
        good, second = pem(P256), pem(RSA)
        for content, saying in [
                (private, "private key"), ("", "no key"), ('{"keys": [', "line 1"),
                (pem(ed25519.Ed25519PrivateKey.generate()), "no key"), ('{"keys": []}', "32 bytes"),
                (good + second.rstrip() + pem(OTHER), "1 of its 3"), (good + second[:-30], "1 of its 2"),
                (good.replace("\n", "\\n"), "real line breaks"), (good.splitlines()[1], "no -----BEGIN"),
                (json.dumps({"one": certificate(RSA)}), "jwks_uri"), ('{"kty": "oct", "k": "A=AA"}', "damaged"),
                (json.dumps({"keys": [jwk(P256), {"kty": "RSA", "x5c": []}]}), "this key is damaged")]:
            self.assertIn(saying, self.fail_to_start("--jwt-keys", self.write("keys", content)))
        self.assertIn("need --jwt-keys", self.fail_to_start("--jwt-audience", "game", status=2))
