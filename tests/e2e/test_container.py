"""The image's health check, outside the image."""

import subprocess

from case import ROOT, Case
from wire import WORLDD, environment, free_port


class HealthCheck(Case):
    def check(self, *flags, **variables):
        """Its status while a daemon with these settings runs."""
        with subprocess.Popen([WORLDD, *flags], env=environment(**variables), stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as daemon:
            try:
                self.assertIn(b"listening on", daemon.stdout.readline())
                return subprocess.run([ROOT / "docker/healthcheck.sh", str(daemon.pid)]).returncode
            finally:
                daemon.terminate()

    def test_it_asks_where_the_flag_or_else_the_variable_says(self):
        first, second = f"127.0.0.1:{free_port()}", f"127.0.0.2:{free_port()}"
        self.assertEqual(self.check(WORLDD_LISTEN=second), 0)
        self.assertEqual(self.check("--listen", second, WORLDD_LISTEN=first), 0)
        self.assertEqual(self.check("--listen", first, f"--listen={second}"), 0)

    def test_it_fails_for_a_replica_that_has_no_feed(self):
        self.assertEqual(self.check("--listen", f"127.0.0.1:{free_port()}",
                                    "--replica-of", f"127.0.0.1:{free_port()}"), 1)
