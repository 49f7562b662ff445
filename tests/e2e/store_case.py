"""What the tests of the store start from."""

import os

from case import Case

DATA = ("--data", "data")


class StoreCase(Case):
    def reopen(self, *flags, **options):
        self.start(*DATA, *flags, **options)
        return self.connect()

    def faulty(self):
        """The environment for the faults of faults.c."""
        return {"LD_PRELOAD": os.environ["FAULTS"], "FAULT_FOLDER": str(self.folder),
                "ASAN_OPTIONS": "verify_asan_link_order=0"}
