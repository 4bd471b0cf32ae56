import gzip
import hashlib
import random
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from image_fixtures import build, write_archive
from text_fixtures import accept, make_sms

from rollbench.base.errors import UserError
from rollbench.bench.jobs.job import Job
from rollbench.bench.sources.collection import DataSettings, Places
from rollbench.bench.sources.collections.chestxray14 import ARCHIVES
from rollbench.bench.sources.fetching import download
from rollbench.bench.sources.fetching.inputs import partial_of
from rollbench.bench.sources.jobs import plan_download
from rollbench.bench.sources.registry import announce_downloads, collections

NAME = "cifar10/cifar-10-binary.tar.gz"
OUTPUT = Path("results/downloads", NAME)
CONTENT = b"data" + random.Random(0).randbytes(199_996)
PAGE = b"\n <!DOCTYPE html><title>Sign in</title>"


def reply(body=CONTENT, status=200, cut=None, ranges=True, length=True, headers=None, stall=None):
    """One answer of the server. It hangs up after `cut` bytes, at once or when `stall` is set."""

    def answer(request):
        code, sent, fields = status, body, dict(headers or {})
        if ranges and code == 200 and (wanted := request.headers["Range"]):
            start = int(wanted.removeprefix("bytes=").rstrip("-"))
            code, sent = (206, body[start:]) if start < len(body) else (416, b"")
            fields.setdefault("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        request.send_response(code)
        for name, value in (fields | ({"Content-Length": len(sent)} if length else {})).items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(sent[:cut])
        if stall:
            stall.wait()

    return answer


class Mirrors(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.scripts, self.ranges = {}, []

    def add(self, *answers):
        """A URL that gives these answers in turn, and then repeats the last."""
        path = f"/mirror{len(self.scripts)}"
        self.scripts[path] = list(answers)
        return f"http://127.0.0.1:{self.server_port}{path}"

    def handle_error(self, request, address):
        """The client may hang up on an answer that it refuses."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        script = self.server.scripts[self.path]
        self.server.ranges.append(self.headers["Range"])
        (script.pop(0) if len(script) > 1 else script[0])(self)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "RETRY", download.RETRY.new(backoff_factor=0))


@pytest.fixture
def mirrors():
    with Mirrors() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.shutdown()


def fetch(*urls, name=NAME, content=CONTENT):
    wanted, output = plan_download(name, Places(mirrors={name: urls})), Path("results/downloads", name)
    if wanted.checksums:
        digest = hashlib.new(wanted.algorithm, content).hexdigest()
        wanted = wanted.model_copy(update={"checksums": ["0" * 8, digest]})
    download.run(wanted, Job(output))
    return output.read_bytes()


def hold(content):
    OUTPUT.parent.mkdir(parents=True)
    partial_of(OUTPUT).write_bytes(content)


def test_a_cut_connection_resumes_where_it_stopped(mirrors):
    assert fetch(mirrors.add(reply(cut=70_000), reply(cut=30_000), reply())) == CONTENT
    assert mirrors.ranges == [None, "bytes=70000-", "bytes=100000-"]
    assert list(OUTPUT.parent.iterdir()) == [OUTPUT]


def test_retries_go_on_for_as_long_as_they_gain_ground(mirrors):
    assert fetch(mirrors.add(reply(cut=20_000))) == CONTENT
    assert len(mirrors.ranges) == 10


def test_a_server_that_ignores_range_starts_the_file_again(mirrors):
    assert fetch(mirrors.add(reply(cut=70_000), reply(ranges=False))) == CONTENT
    assert mirrors.ranges == [None, "bytes=70000-"]


def test_a_stalled_connection_times_out_and_resumes(mirrors, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", (15, 0.5))
    released = threading.Event()
    try:
        assert fetch(mirrors.add(reply(cut=70_000, stall=released), reply())) == CONTENT
    finally:
        released.set()


def test_a_failed_job_leaves_no_output_and_the_next_one_resumes(mirrors):
    with pytest.raises(UserError, match="HTTP 503"):
        fetch(mirrors.add(reply(cut=70_000), reply(status=503)))
    assert not OUTPUT.exists()
    assert len(mirrors.ranges) == 2 + download.RETRY.total
    assert fetch(mirrors.add(reply())) == CONTENT
    assert mirrors.ranges[-1] == "bytes=70000-"


@pytest.mark.parametrize(
    ("held", "requests"), [(CONTENT, 1), (b"x" * 500, 2), (CONTENT + b"x", 2)], ids=["whole", "wrong", "long"]
)
def test_bytes_from_an_earlier_job_are_checked(mirrors, held, requests):
    hold(held)
    assert fetch(mirrors.add(reply())) == CONTENT
    assert len(mirrors.ranges) == requests


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_given_the_time_that_it_asks_for(mirrors, monkeypatch, status):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    busy = [reply(b"", status, headers={"Retry-After": seconds}) for seconds in (7, 86_400)]
    assert fetch(mirrors.add(*busy, reply())) == CONTENT
    assert waits == [7, 600]


def test_transfers_that_gain_no_ground_come_to_an_end(mirrors):
    with pytest.raises(UserError, match="IncompleteRead"):
        fetch(mirrors.add(reply(cut=70_000, ranges=False)))
    assert len(mirrors.ranges) == 4


def test_a_file_that_is_there_is_fetched_again_only_if_it_is_damaged(mirrors):
    url = mirrors.add(reply())
    assert fetch(url) == fetch(url) == CONTENT
    assert len(mirrors.ranges) == 1
    OUTPUT.write_bytes(CONTENT[:-1])
    assert fetch(url) == CONTENT


def test_a_wheel_comes_through_pip(tmp_path, monkeypatch):
    about = {"WHEEL": "Wheel-Version: 1.0", "METADATA": "Metadata-Version: 2.1\nName: made-up\nVersion: 1"}
    wheel = tmp_path / "made_up-1-py3-none-any.whl"
    write_archive(wheel, {f"made_up-1.dist-info/{name}": text for name, text in about.items()})
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(UserError, match=r"(?s)made-up==2: .*No matching.*`sources.keel_ds`"):
        fetch("pip:made-up==2", name="keel_ds.whl")
    assert fetch("pip:made-up==1", name="keel_ds.whl", content=wheel.read_bytes()) == wheel.read_bytes()


@pytest.mark.parametrize("name", ["adbench", "jira"])
def test_the_wide_tables_pass_their_pinned_checksums(mirrors, reference_material, name):
    collection, folder = collections()[name], reference_material / "data/tables"
    urls = {file: [mirrors.add(reply((folder / file).read_bytes()))] for file in collection.downloads}
    for member in collection.members:
        data = DataSettings(collection=name, name=member)
        copied = build(data, Places(sources={name: str(folder / name)}))
        assert build(data, Places(mirrors=urls)).about == copied.about
    assert len(mirrors.ranges) == 9


@pytest.mark.parametrize(("name", "member"), [("adbench", "wilt"), ("jira", "lucene-3.1")])
def test_a_wide_table_with_other_bytes_is_refused(mirrors, name, member):
    urls = {file: [mirrors.add(reply())] for file in collections()[name].downloads}
    with pytest.raises(UserError, match=f"(?s)its sha256 is.*`sources.{name}`"):
        build(DataSettings(collection=name, name=member), Places(mirrors=urls))


def test_a_text_set_comes_from_its_mirrors_and_other_bytes_are_refused(mirrors, monkeypatch):
    make_sms(folder := Path("copies"))
    urls = {f"texts/sms/{file.name}": [mirrors.add(reply(file.read_bytes()))] for file in folder.glob("*/*")}
    data = DataSettings(collection="texts", name="sms")
    with pytest.raises(UserError, match=r"(?s)its sha256 is.*`sources.texts`"):
        build(data, Places(mirrors=urls))
    accept(folder, monkeypatch)
    copied = build(data, Places(sources={"texts": "copies"}), "sms-spam")
    assert build(data, Places(mirrors=urls), "sms-spam").about == copied.about
    assert len(list(Path("results/downloads/texts/sms").iterdir())) == 4


def test_a_dead_first_mirror_is_passed_over(mirrors):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert fetch(f"http://127.0.0.1:{deaf.getsockname()[1]}/file", mirrors.add(reply())) == CONTENT


BAD_ANSWERS = {
    "its sha256 is": reply(CONTENT[::-1]),
    "a web page in place of the file": reply(PAGE, ranges=False),
    "HTTP 404": reply(status=404),
    "an empty file": reply(b""),
    "should be 00000000 or": reply(cut=70_000, length=False, ranges=False),
}


@pytest.mark.parametrize("reason", BAD_ANSWERS)
def test_a_bad_answer_is_named_and_the_next_mirror_is_used(mirrors, reason):
    bad = mirrors.add(BAD_ANSWERS[reason])
    with pytest.raises(UserError) as error:
        fetch(bad, "no address")
    for part in ("cifar-10-binary.tar.gz", bad, reason, "no address", "`sources.cifar10`"):
        assert part in str(error.value)
    assert list(OUTPUT.parent.iterdir()) == []
    assert fetch(bad, mirrors.add(reply())) == CONTENT


@pytest.mark.parametrize("bad", [reply(PAGE, ranges=False), reply(headers={"Content-Range": "bytes 5-9/10"})])
def test_a_bad_answer_does_not_cost_the_bytes_held(mirrors, bad):
    hold(CONTENT[:1000])
    assert fetch(mirrors.add(bad), mirrors.add(reply())) == CONTENT
    assert mirrors.ranges == ["bytes=1000-"] * 2


def test_an_archive_stays_compressed_after_a_redirect_and_is_checked_by_md5(mirrors):
    packed = gzip.compress(CONTENT)
    target = mirrors.add(reply(packed, cut=1000), reply(packed, headers={"Content-Encoding": "gzip"}))
    url = mirrors.add(reply(b"", status=302, headers={"Location": target}))
    assert fetch(url, name="chestxray14/images_001.tar.gz", content=packed) == packed
    assert mirrors.ranges[-1] == "bytes=1000-"


def test_a_keel_archive_must_be_a_whole_zip(mirrors, tmp_path):
    write_archive(tmp_path / "pima.zip", {"pima.dat": CONTENT})
    whole = (tmp_path / "pima.zip").read_bytes()
    bad = [reply(whole, cut=5000, length=False), reply(whole[:100] + b"flaw" + whole[104:]), reply(b"busy")]
    with pytest.raises(UserError, match=r"(?s)no whole zip.*pima.dat is damaged.*`sources.keel`"):
        fetch(*map(mirrors.add, bad), name="keel/pima.zip")
    assert fetch(mirrors.add(reply(whole, cut=5000), reply(whole)), name="keel/pima.zip") == whole


def test_a_file_without_a_checksum_needs_a_length_and_is_never_spliced(mirrors):
    with pytest.raises(UserError, match="gave no length"):
        fetch(mirrors.add(reply(cut=5000, length=False)), name="backbones/xrv-pc")
    assert fetch(mirrors.add(reply(b"old" * 5000, cut=5000), reply()), name="backbones/xrv-pc") == CONTENT


def test_hub_files_come_through_its_client_and_are_checked(tmp_path, monkeypatch):
    (tmp_path / "cached").write_bytes(CONTENT)
    files = {("owner/model", "folder/file"): tmp_path / "cached"}
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *key, **_: files[key])
    with pytest.raises(UserError, match=r"(?s)owner/gone.*its sha256 is"):
        fetch("hf://owner/gone/file", "hf://owner/model/folder/file", content=b"other")
    assert fetch("hf://owner/model/folder/file") == CONTENT


def test_a_folder_that_cannot_be_written_is_named(mirrors):
    Path("results").write_text("a file in the way")
    with pytest.raises(UserError, match="Could not write results/downloads"):
        fetch(mirrors.add(reply()))


def test_mirrors_change_the_urls_and_nothing_else():
    plain, mirrored = (
        plan_download(NAME, Places(mirrors=urls)) for urls in ({}, {NAME: "http://127.0.0.1/a"})
    )
    assert plain == collections()["cifar10n"].downloads[NAME]
    assert mirrored == plain.model_copy(update={"urls": ["http://127.0.0.1/a"]})


def test_the_announcement_counts_only_what_is_still_to_come():
    archives = [f"results/downloads/{name}" for name in ARCHIVES]
    assert "About 45.0 GB in 12 files" in announce_downloads([*archives, *archives, "results/report.html"])
    assert "`sources.chestxray14`" in announce_downloads(archives)
    hold(bytes(2_000_000))
    assert "About 168 MB in 1 file " in announce_downloads([str(OUTPUT)])
    OUTPUT.touch()
    assert announce_downloads([str(OUTPUT)]) is None
