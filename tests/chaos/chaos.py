"""Three nodes on three NATS servers are mistreated under load, and must keep every promise.

A seed fixes the schedule and the workers' choices, but not the timing. So a failure may need several runs
to show again; its logs are kept.
"""

import argparse
import collections
import contextlib
import pathlib
import shutil
import sys
import tempfile
import time
import traceback
import unittest

from checker import check
from deployment import Deployment, Halt
from faults import Fault, Nemesis, Round, schedule
from history import History
from nats import require_current
from workload import BANKS, WEIGHTS, Workload


def mistreat(deployment, history, seed, rounds, pause_s, is_fenced):
    nemesis, nodes = Nemesis(deployment, history), deployment.nodes
    for node in nodes:
        node.start()
    deployment.wait_for_nodes()
    with contextlib.closing(Workload(nodes, history, seed, pause_s)) as workload:
        workload.start()
        nemesis.recover()
        workload.wait_for_progress(after=0, count=50)
        calm = len(history.ops)
        for node in nodes:
            node.is_fenced = is_fenced  # Only now, or each might make a world "main" of its own.
        for round in rounds:
            nemesis.play(round)
            workload.wait_for_progress(after=len(history.ops), count=50)
        workload.wait_for_progress(after=calm, count=100, kinds=WEIGHTS)
        workload.finish()
        history.note("checking")
        check(history, nodes[0], workload.watchers)
    history.counts["takeovers"] = sum(sum(node.takeovers.values()) for node in nodes)
    if history.problems:
        return

    history.note("checking what JetStream alone has")
    for node in nodes:
        node.kill()
    nodes[-1].start()
    check(history, nodes[-1])
    nodes[-1].stop()


def check_progress(history):
    counts, ops = history.counts, history.ops.values()
    counts.update(acknowledged=sum(op.outcome == "done" for op in ops), retried=sum(len(op.tries) > 1 for op in ops),
                  unanswered=sum(op.outcome == "unknown" for op in ops))
    if not counts["reads"] or not counts["takeovers"]:
        history.report("no progress", f"too little happened: {dict(counts)}")


def run(seed, rounds, pause_s, is_fenced=True):
    """The history, and the folder of logs."""
    folder, history, start = pathlib.Path(tempfile.mkdtemp(prefix=f"worldd-chaos-{seed}-")), History(), time.monotonic()
    try:
        with Deployment(folder, history, has_names=seed % 2 == 0) as deployment:
            mistreat(deployment, history, seed, rounds, pause_s, is_fenced)
        check_progress(history)
    except Halt as halt:
        history.report(*halt.args)
    except Exception:
        history.report("error", traceback.format_exc())
    history.save(folder)
    print(f"seed {seed}, {time.monotonic() - start:.0f} s:",
          ", ".join(f"{count} {what}" for what, count in sorted(history.counts.items())), flush=True)
    return history, folder


def explain(seed, rounds, history, folder):
    lines, shown = [f"failed with the seed {seed}, whose schedule is:", *(f"  {round}" for round in rounds)], []
    lines += ["what was done:", *(f"  {line}" for line in history.journal), "what is wrong:"]
    for kind, text in history.problems:
        shown.append(kind)
        if shown.count(kind) <= 3:
            lines.append(f"  {kind}: {text}")
    print(*lines, f"all {len(history.problems)} problems, the ops and the logs are in {folder}", sep="\n",
          file=sys.stderr, flush=True)


def keeps_its_promises(seed, is_brief):
    rounds = schedule(seed, is_brief)
    history, folder = run(seed, rounds, pause_s=0.2 if is_brief else 0.1)
    if history.problems:
        explain(seed, rounds, history, folder)
    else:
        shutil.rmtree(folder)
    return not history.problems


def loses_writes_without_the_fence(seed):
    """An owner that is taken for dead goes on writing until it hears of that, which is a race."""
    rounds = [Round([Fault("mute", "owner")], BANKS[0])]
    for _ in range(6):
        history, folder = run(seed, rounds, pause_s=0.02, is_fenced=False)
        found = collections.Counter(kind for kind, _ in history.problems)
        print("without the fence:", ", ".join(f"{kind} ({count})" for kind, count in found.items()) or "no harm")
        if found["write lost"] or not found:
            shutil.rmtree(folder)
        else:
            explain(seed, rounds, history, folder)
        if found["write lost"]:
            return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="how many seeds")
    parser.add_argument("--brief", action="store_true", help="with fewer faults and less load")
    parser.add_argument("--unfenced", action="store_true", help="break the fence, and expect harm")
    options = parser.parse_args()
    try:
        require_current()
    except unittest.SkipTest as why:
        return print(f"{sys.argv[0]}: skipped, since {why}")
    passed = sum(loses_writes_without_the_fence(seed) if options.unfenced else keeps_its_promises(seed, options.brief)
                 for seed in range(options.first, options.first + options.count))
    print(f"{sys.argv[0]}: {passed} passed, {options.count - passed} failed")
    return passed != options.count


if __name__ == "__main__":
    sys.exit(main())
