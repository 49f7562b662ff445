"""Usage: bench.py [MEASURE]...

The daemon beside its peers, on loopback. docs/performance.md explains each measure.
"""

import resource
import sys

from asking import geo, live, lookup, near, owners
from cluster import bystander, commits, creation, footprint, takeover
from hosting import idle, matches
from plain_http import http
from remembering import past
from replicas import replicas
from rules import teams, timers, transfers
from scaling import scaling
from shares import shares
from streaming import fanout, frame, growth, regions, sparse, stall
from threads import cores, neighbour
from writing import lua, memory, storage, writes

MEASURES = {measure.__name__: measure for measure in (
    frame, sparse, fanout, regions, stall, neighbour, cores, writes, memory, storage, lua, replicas, growth,
    scaling, shares, lookup, live, owners, near, geo, transfers, timers, teams, past, matches, idle, http,
    takeover, commits, bystander, footprint, creation)}

if not set(sys.argv[1:]) <= set(MEASURES):
    sys.exit(f"{__doc__}\nMeasures: {' '.join(MEASURES)}")
most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
sys.stdout.reconfigure(line_buffering=True)
for name in sys.argv[1:] or MEASURES:
    MEASURES[name]()
