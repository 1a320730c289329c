"""Runs the fenced examples of one Markdown page, in order, in the working directory.

docs/contributing.md describes the kinds of fence.
"""

import doctest
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

_FENCE = re.compile(
    r"^(?P<skip> *<!-- not run: [^\n]+ -->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)(?P<options>[^\n]*)\n(?P<body>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_page(page, namespace):
    text = page.read_text(encoding="utf-8")
    for fence in _FENCE.finditer(text):
        if fence["skip"]:
            continue
        body = textwrap.dedent(fence["body"])
        line = text.count("\n", 0, fence.start("body"))
        if title := re.search(r'title="([^"]+)"', fence["options"]):
            file = Path(title[1])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(body, encoding="utf-8")
        elif fence["language"] == "console":
            run_commands(body)
        elif fence["language"] == "python":
            exec(compile("\n" * line + body, page, "exec"), namespace)
        elif fence["language"] == "pycon":
            example = doctest.DocTestParser().get_doctest(body, {}, page.name, str(page), line)
            example.globs = namespace
            outcome = doctest.DocTestRunner(optionflags=_LOOSE).run(example, clear_globs=False)
            assert not outcome.failed, f"{page}:{line}: the output differs"
        else:
            assert fence["language"] not in ("sh", "bash"), f"{page}:{line}: say why it is not run"


def run_commands(transcript):
    assert transcript.startswith("$ "), f"a console fence starts with a command:\n{transcript}"
    for command, expected in _COMMAND.findall(transcript):
        done = subprocess.run(
            [shutil.which("bash"), "-c", command], capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, f"$ {command}\n{done.stdout}{done.stderr}"
        if expected.strip():
            same = doctest.OutputChecker().check_output(expected, done.stdout, _LOOSE)
            assert same, f"$ {command}\nexpected:\n{expected}\nprinted:\n{done.stdout}"


if __name__ == "__main__":
    page_path = Path(sys.argv[1])
    sys.path[0] = str(Path.cwd())  # as at a Python prompt
    run_page(page_path, {"__name__": "__main__"})
