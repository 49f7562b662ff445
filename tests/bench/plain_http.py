"""What GET /query and GET /stream cost beside the same over TCP."""

import urllib.request

from stage import Stage, best_ns
from wire import request

COUNT = 100000


def http():
    with Stage() as stage:
        stage.fill(COUNT)
        site = f"http://127.0.0.1:{stage.daemon.port}"

        def cost(work, before=lambda: None):
            return best_ns(stage.pid, work, before) / COUNT

        over_tcp = cost(lambda: stage.world.send(request("query.run", query="Position")).lines.readline())
        for form in "json", "csv":
            ours = cost(lambda: stage.daemon.http(f"/query?query=Position&format={form}"))
            print(f"GET /query as {form}: {ours:.0f} ns a row; query.run over TCP {over_tcp:.0f}")

        stage.view()
        over_tcp = cost(stage.tick, stage.move_all)
        stage.viewers.pop().close()
        with urllib.request.urlopen(f"{site}/stream?query=Position&format=columns&decimals=2") as events:
            def pass_event():
                next(line for line in events if line.startswith(b"id: "))

            pass_event()
            ours = cost(lambda: (stage.world.step(), pass_event()), stage.move_all)
        print(f"GET /stream: {ours:.0f} ns a change; a stream over TCP {over_tcp:.0f}")
