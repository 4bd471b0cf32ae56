"""After a kill or a failed write, the documented command resumes to the same numbers."""

import io
import os
import re
import signal
import subprocess
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from projects import METRICS, Project, keel_file

# What befalls the job is decided by files, so that its code and settings stay the same.
OWN_LOSS = """
import itertools, pathlib, resource, time

calls = itertools.count()
if pathlib.Path("disk-full").exists():
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

def loss(scores, labels):
    if next(calls) == 70 and pathlib.Path("hang").exists():
        pathlib.Path("hanging").touch()
        time.sleep(600)
    return (scores.sigmoid() - labels).square().mean()
"""


@pytest.fixture
def server():
    """Serves haberman.zip, and stalls half-way for as long as `stall` is set."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.write(keel_file("haberman"), "haberman.dat")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = content.getvalue()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if self.server.stall else body)
            self.server.reached.set()
            while self.server.stall:
                time.sleep(0.05)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.stall, httpd.reached = False, threading.Event()
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield httpd
        httpd.stall = False
        httpd.shutdown()


def new_project(folder, server):
    project = Project(
        folder,
        losses=["bce", "mine"],
        loss_settings={"mine": {"import": "mine:loss"}},
        sources={"keel": "official"},
        mirrors={"keel/haberman.zip": [f"http://127.0.0.1:{server.server_port}/haberman.zip"]},
        checkpoint_seconds=0,
    )
    (folder / "mine.py").write_text(OWN_LOSS)
    return project


def kill_when(project, reached):
    """Start the workflow, kill it and its jobs once `reached()`, unlock it, and return what it printed."""
    options = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "text": True,
        "start_new_session": True,
    }
    with subprocess.Popen(project.command(METRICS), cwd=project.folder, **options) as process:
        while not reached():
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
        printed = process.stdout.read()
    project.run(METRICS, "--unlock")
    return printed


def finished_jobs(printed):
    messages = dict(re.findall(r"Job (\d+): (.*)", printed))
    return [messages[number] for number in re.findall(r"Finished jobid: (\d+)", printed)]


def test_kills_and_a_failed_write_cost_no_finished_job(tmp_path, server):
    untroubled = new_project(tmp_path / "untroubled", server)
    expected_jobs = finished_jobs(untroubled.run(METRICS))

    project = new_project(tmp_path / "troubled", server)
    folder = project.folder
    server.stall = True
    server.reached.clear()
    sessions = [kill_when(project, server.reached.is_set)]
    server.stall = False
    assert not (folder / "results/downloads/keel/haberman.zip").exists()

    (folder / "disk-full").touch()
    sessions.append(project.run(METRICS, fails=True))
    (log,) = (path.relative_to(folder) for path in folder.glob("results/logs/train/**/mine/*.log"))
    assert f"See {log}" in sessions[-1] and "Traceback" not in sessions[-1]
    assert "Traceback" in (folder / log).read_text()
    (folder / "disk-full").rename(folder / "hang")

    sessions.append(kill_when(project, (folder / "hanging").exists))
    (folder / "hang").unlink()
    sessions.append(kill_when(project, (folder / "results/logs/aggregate.log").exists))
    assert "Resumed after" in (folder / log).read_text()
    assert not (folder / METRICS).exists()

    sessions.append(project.run(METRICS))
    pd.testing.assert_frame_equal(project.metrics(), untroubled.metrics(), check_exact=True)
    assert sorted(job for printed in sessions for job in finished_jobs(printed)) == sorted(expected_jobs)
    assert not [*folder.glob("results/**/.partial*"), *folder.glob("results/checkpoints/*")]
