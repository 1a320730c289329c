"""The real Hub client against a stand-in for the Hub on the loopback address."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from passage_eval.errors import InputError
from passage_eval.io import open_cohort
from tests.passage_eval.io.released import row, write_shard

REVISION = "c0" * 20
READER = f"""
from passage_eval import InputError, load_val_scenes
for _ in range(2):
    print(len(load_val_scenes(resolution=4, n_samples=3, dataset_revision="{REVISION}")))
try:
    load_val_scenes(resolution=4, dataset_revision="0" * 40)
except InputError as error:
    print(error)
"""


@pytest.fixture
def hub(tmp_path):
    files = {
        f"4x4/validation/{name}.parquet": write_shard(
            tmp_path, name, map(row, indices)
        ).read_bytes()
        for name, indices in (("c", [4, 5]), ("b", [2, 3]), ("a", [0, 1]))
    }
    listing = [{"type": "file", "path": path, "size": 1, "oid": "0"} for path in files]
    pages = {f"/datasets/thalesgroup/passage/resolve/{REVISION}/{at}": files[at] for at in files}
    pages[f"/api/datasets/thalesgroup/passage/tree/{REVISION}/4x4/validation"] = json.dumps(
        listing
    ).encode()
    fetched, busy = [], {"a.parquet": [429], "validation": [503]}

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = unquote(urlsplit(self.path).path)
            refusals = busy.get(path.rpartition("/")[2])
            body = b"" if refusals else pages.get(path, b"")
            self.send_response(refusals.pop() if refusals else 200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", REVISION)
            self.end_headers()
            return body

        def do_GET(self):
            fetched.append(self.path.rpartition("/")[2])
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{server.server_port}", fetched
        server.shutdown()


def test_only_the_needed_files_of_the_pinned_revision_are_fetched_once_from_a_busy_hub(
    hub, tmp_path
):
    pytest.importorskip("huggingface_hub")
    address, fetched = hub
    # The client reads its settings when it is imported, so it needs a process of its own.
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    settings = {
        "HF_ENDPOINT": address,
        "HF_HOME": str(tmp_path / "cache"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "PASSAGE_EVAL_CACHE": str(tmp_path / "ours"),
        "no_proxy": "127.0.0.1",
    }
    printed = subprocess.check_output(
        [sys.executable, "-c", READER], env=inherited | settings, text=True
    )
    assert printed.startswith("3\n3\nthalesgroup/passage: cannot be read from the Hub")
    assert [name for name in fetched if name.endswith(".parquet")] == ["a.parquet", "b.parquet"]

    fetched.clear()
    offline = inherited | settings | {"HF_HUB_OFFLINE": "1"}
    assert subprocess.check_output([sys.executable, "-c", READER], env=offline).split()[0] == b"3"
    assert not fetched


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match="`hub` extra"):
        open_cohort(dataset_revision=REVISION)
