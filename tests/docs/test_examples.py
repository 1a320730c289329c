import os
import subprocess
import sys
import sysconfig

import pytest

from tests.docs import examples
from tests.support.shared import REPOSITORY

PAGES = sorted(
    page.relative_to(REPOSITORY).as_posix()
    for pattern in ("README.md", "packages/*/README.md", "docs/**/*.md")
    for page in REPOSITORY.glob(pattern)
    if "```" in page.read_text(encoding="utf-8")
)


def run_page(page, folder):
    """A process a page, so that no example leans on another page's imports or global state."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    cache = str(folder / ".cache")
    return subprocess.run(
        [sys.executable, examples.__file__, page],
        cwd=folder,
        env=os.environ
        | {"PATH": path, "COLUMNS": "100", "PYTHONUTF8": "1", "PASSAGE_EVAL_CACHE": cache},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


@pytest.mark.parametrize("page", PAGES)
def test_page(page, tmp_path):
    done = run_page(REPOSITORY / page, tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ('```text title="a.txt"\none two\n```\n```console\n$ cat a.txt\none ...\n```', True),
        ("```python\nx = 1\n```\n```pycon\n>>> x\n1\n```", True),
        ("<!-- not run: it fails -->\n```console\n$ false\n```", True),
        ("```console\n$ echo 1\n2\n```", False),
        ("```console\n$ true\n$ false\n```", False),
        ("```python\n1 / 0\n```", False),
        ("```pycon\n>>> 1\n2\n```", False),
        ("```sh\ntrue\n```", False),
    ],
)
def test_the_runner_tells_right_from_wrong(text, passes, tmp_path):
    (tmp_path / "page.md").write_text(text + "\n", encoding="utf-8")
    assert (run_page(tmp_path / "page.md", tmp_path).returncode == 0) == passes
