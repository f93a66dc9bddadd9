"""One run: the faults under load, then the checker and the audit."""

import subprocess
import time
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import orjson

from chaos import brokers
from chaos.checker import check
from chaos.events import SELECTED, Answer
from chaos.faults import KINDS, Blow, UnprovenError
from chaos.report import Outcome, Report
from chaos.rig import SETTINGS, Rig
from chaos.table import lines_of
from harness.archive import Watcher

RESUME_LIMIT_SECONDS = 30
_REBUILDS = ("filter_disk_wiped",)
_EXPECTED_STATUSES = {0, 200, 401, 429, 503}


@dataclass
class Options:
    plan: list[str]
    events: int
    rate: int
    seed: int


def say(text: str) -> None:
    print(f"{datetime.now(UTC):%H:%M:%S} {text}", flush=True)


def run(options: Options, folder: Path) -> Report:
    began = time.monotonic()
    report = Report(options.seed, {"rate": options.rate, "oncelog": SETTINGS, "kafka": brokers.TUNING})
    say(f"seed {options.seed}: {len(options.plan)} faults over {options.events:,} events, {options.rate:,} a second")
    say(f"{brokers.COUNT} brokers with " + ", ".join(f"{name}={value}" for name, value in brokers.TUNING.items()))
    say(f"two copies of each service with commit_interval {SETTINGS['commit_interval']}; logs in {folder}")
    with ExitStack() as stack:
        rig = Rig(stack, folder, seed=options.seed, rate=options.rate, small_disk="access_disk_full" in options.plan)
        watcher = Watcher(rig.archive, pause=1)
        try:
            with watcher:
                _inject_under_load(rig, options, report)
                say("waiting for the last events and repeats")
                rig.install.settle()
                rig.archive.settle()
        except TimeoutError as error:
            report.failures.append(" ".join([str(error), *getattr(error, "__notes__", [])]))
        _count_events(rig, report)
        _check_queues(rig, report)
        _check_archive(rig, watcher, report)
        _check_audit(rig, report)
        report.failures += rig.crashes
    report.seconds = round(time.monotonic() - began)
    return report


def _inject_under_load(rig: Rig, options: Options, report: Report) -> None:
    with rig.load:
        rig.await_delivery()
        say("events flow")
        for number, kind in enumerate(options.plan, start=1):
            outcome = _inject(rig, kind, report)
            say(
                f"{number:>3}/{len(options.plan)} {kind:<18} resumed in {outcome.resume_seconds:4.1f} s, "
                f"{outcome.in_flight:>6,} in flight, {rig.load.events(Answer.ACKNOWLEDGED):>10,} so far: "
                + outcome.evidence
            )
            _await_events(rig, options.events * number // len(options.plan))


def _await_events(rig: Rig, total: int) -> None:
    """Spreads the faults over all the events, where recovery is quicker than the load."""
    while (acknowledged := rig.load.events(Answer.ACKNOWLEDGED)) < total:
        rig.wait(lambda: rig.load.events(Answer.ACKNOWLEDGED) > acknowledged, "access to accept events")


def _inject(rig: Rig, kind: str, report: Report) -> Outcome:
    blow, began_at = Blow(rig), f"{datetime.now(UTC):%H:%M:%S}"
    label, problems = f"fault {len(report.faults) + 1}, {kind} at {began_at}", []
    try:
        evidence = KINDS[kind](blow)
    except UnprovenError as error:
        problems.append(evidence := str(error))
    except TimeoutError as error:
        error.add_note(f"({label})")
        raise
    if not blow.in_flight:
        problems.append("no event was in flight")
    if blow.resume_seconds > RESUME_LIMIT_SECONDS and kind not in _REBUILDS:
        problems.append(f"delivery resumed only after {blow.resume_seconds:.1f} s")
    for problem in problems:
        report.failures.append(f"{label}: {problem}")
        say(f"FAILED: {report.failures[-1]}")
    report.faults.append(Outcome(kind, began_at, blow.in_flight, round(blow.resume_seconds, 2), evidence))
    return report.faults[-1]


def _count_events(rig: Rig, report: Report) -> None:
    report.events = {answer.name.lower(): rig.load.events(answer) for answer in Answer}
    report.events |= {"retried": rig.load.retried, "resent": rig.load.resent}
    if statuses := {status for _, status in rig.load.replies} - _EXPECTED_STATUSES:
        report.failures.append(f"access answered with {sorted(statuses)}")


def _check_queues(rig: Rig, report: Report) -> None:
    for flow, selected in SELECTED.items():
        say(f"reading the queue {flow} with kcat")
        # Without -E, kcat gives up when it cannot reach a broker that is still starting.
        command = rig.brokers.direct.kcat(rig.install.topic(f"queue.{flow}"), "-E", "-X", "fetch.queue.backoff.ms=10")
        with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=1 << 20) as reader:
            assert reader.stdout
            report.queues[flow] = verdict = check(reader.stdout, rig.load.answers, selected)
        if reader.returncode != 0:
            report.failures.append(f"kcat ended with status {reader.returncode}")
        report.failures += [f"queue {flow}: {problem}, such as {some}" for problem, some in verdict.examples.items()]


def _check_archive(rig: Rig, watcher: Watcher, report: Report) -> None:
    say("reading the archive with DuckDB")
    report.archive = verdict = check(lines_of(rig.archive), rig.load.answers, SELECTED["all"])
    problems = watcher.problems + [f"{problem}, such as {some}" for problem, some in verdict.examples.items()]
    if verdict.records != report.queues["all"].records:
        problems.append(f"{verdict.records} rows, and {report.queues['all'].records} records in its queue")
    report.failures += [f"archive: {problem}" for problem in problems]


def _check_audit(rig: Rig, report: Report) -> None:
    done = subprocess.run(rig.install.command("audit", "--json"), capture_output=True, timeout=600, check=False)
    report.audit = orjson.loads(done.stdout) if done.stdout else None
    if done.returncode != 0 or report.audit["status"] != "balanced":
        report.failures.append(f"the audit does not balance: {(done.stderr + done.stdout).decode()[:2000]}")
        return
    delivered = {flow["flow"]: int(flow.get("delivered", 0)) for flow in report.audit["flows"]}
    for flow, verdict in report.queues.items():
        if delivered[flow] != verdict.records:
            report.failures.append(f"the audit has {delivered[flow]} delivered to {flow}, and kcat {verdict.records}")
