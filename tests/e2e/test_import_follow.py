"""`oncelog import --follow` on the log of a real nginx, through rotation, kills and outages."""

import gzip
import shutil
import signal
import subprocess
from collections import Counter

import pytest

from harness.nginx import Nginx
from harness.process import Process
from harness.waiting import wait_until


class Site:
    """An install, an nginx, and a follower of its log that is not yet started."""

    def __init__(self, install, nginx):
        self.install, self.nginx = install, nginx
        self.log = nginx.folder / "access.log"
        command = install.command("import", str(self.log), "--source", "shop", "--follow")
        self.follower = Process(command, install.folder / "follower/oncelog.log")
        self.expected = Counter()

    def get(self, *targets):
        self.expected.update(self.nginx.get(*targets))

    def rotate(self, suffix):
        rotated = self.log.rename(f"{self.log}{suffix}")
        self.nginx.reopen(self.log)
        return rotated

    def paths(self):
        return Counter(event["properties"]["path"] for event in self.install.queue())

    def catch_up(self):
        self.follower.wait_until(lambda: self.paths() >= self.expected, f"the events {self.expected}")

    def stop(self):
        """Once one more line has arrived, the follower has remembered all before it."""
        self.catch_up()
        self.get("/stop")
        self.catch_up()
        assert self.follower.stop() == 0

    def assert_each_once(self):
        self.stop()
        assert self.install.dead_letters() == []
        assert self.paths() == self.expected


@pytest.fixture
def site(on_embedded, tmp_path):
    with Nginx(tmp_path / "nginx", "access_log access.log;") as nginx:
        site = Site(on_embedded().start(), nginx)
        yield site
        site.follower.kill()


def compress(file):
    file.with_name(file.name + ".gz").write_bytes(gzip.compress(file.read_bytes()))
    file.unlink()


def test_rotation_while_running_and_while_stopped(site):
    site.follower.launch()
    site.get("/first")
    site.catch_up()

    # To a name that no rule would find: only the open file leads there.
    moved = site.log.rename(site.log.with_name("elsewhere"))
    site.get("/after-rename")
    site.nginx.reopen(site.log)
    site.get("/second")
    site.catch_up()
    with moved.open("a") as late_worker:
        late_worker.write(site.log.read_text().replace("/second", "/late"))
    site.expected["/late"] += 1
    site.catch_up()

    site.follower.kill()
    site.get("/while-stopped")
    compress(site.rotate(".2"))
    site.get("/third")
    rotated = site.rotate("-20270131")
    site.get("/fourth")
    site.log.with_name("access.log.9").write_text("in a format of long ago\n")
    site.follower.launch()
    site.catch_up()
    compress(rotated)
    site.get("/fifth")
    site.assert_each_once()
    assert "passing over" in site.follower.log()


def test_equal_lines_and_a_half_line_across_kills_an_outage_and_lost_positions(site):
    site.follower.launch()
    site.get(*["/same"] * 50)
    site.catch_up()
    site.install.access.kill()
    site.get(*["/same"] * 50)
    site.follower.wait_until(lambda: "trying again" in site.follower.log(), "a failed request")
    site.follower.kill()
    site.follower.launch()
    whole = site.log.read_text().splitlines(keepends=True)[0].replace("/same", "/halves")
    with site.log.open("a") as writer:
        writer.write(whole[:60])
        writer.flush()
        site.install.start()
        site.catch_up()
        site.follower.kill()
        for state in (site.install.access.data_dir / "import").glob("*/*"):
            state.write_bytes(bytes(state.stat().st_size))
        site.follower.launch()
        writer.write(whole[60:])
    site.expected["/halves"] += 1
    site.assert_each_once()

    # What a clean stop has remembered is not sent again.
    site.follower.launch()
    site.get("/last")
    site.assert_each_once()
    sent = int(site.follower.log().splitlines()[-1].split()[1])
    assert sent <= 3


def test_new_content_under_the_same_inode(site):
    site.follower.launch()
    site.get("/a", "/b")
    site.stop()

    # Replaced while stopped, by a file that begins alike and is longer.
    first, second, _ = site.log.read_text().splitlines(keepends=True)
    site.log.write_text(first + second.replace("/b", "/c") + second.replace("/b", "/d") * 2)
    site.expected.update(["/a", "/c", "/d", "/d"])
    site.follower.launch()
    site.catch_up()

    # copytruncate, and growth past the old size before the follower looks again.
    site.follower.child.send_signal(signal.SIGSTOP)
    site.get("/before-copy")
    shutil.copy(site.log, f"{site.log}.1")
    site.log.write_text("")
    site.get(*[f"/regrown-{number}" for number in range(10)])
    site.follower.child.send_signal(signal.SIGCONT)
    site.assert_each_once()


def test_a_wrong_format_stops_a_follower_and_an_open_pipe_is_not_held_back(site):
    site.get("/a")
    wrong = ["import", str(site.log), "--source", "shop", "--follow", "--format", "jsonl"]
    assert "does not match" in site.install.run(*wrong, status=1).stderr

    with subprocess.Popen(site.install.command("import", "-", "--source", "shop"), stdin=subprocess.PIPE) as importer:
        importer.stdin.write(site.log.read_bytes())
        importer.stdin.flush()
        wait_until(site.paths, "the event")
    assert importer.returncode == 0
