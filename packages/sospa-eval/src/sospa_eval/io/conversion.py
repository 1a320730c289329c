"""Truth in any layout, as plain data or as JSON."""

from typing import Any

import msgspec

from evalcore.storage import write_text
from sospa_eval._arrays import Floats
from sospa_eval.errors import InputError
from sospa_eval.io.files import FilePath
from sospa_eval.io.geometry import read_geometry, refuse_short_lines
from sospa_eval.io.layouts import TRUTH_FORMAT, TRUTH_VERSION, open_truth
from sospa_eval.io.sources import Data, Source
from sospa_eval.io.values import plain


def read_truth(path: FilePath) -> dict[str, dict[int | str, list[Floats]]]:
    """Load a truth file as `{token: {class_id: [line, ...]}}`.

    Unlike `pickle.load`, this runs no code from the file. Classes without lines are left out.
    """
    return _as_dict(open_truth(path))


def convert_truth(gts: Data, output: FilePath) -> int:
    """Write truth as JSON that scores and fingerprints the same; return the number of scenes."""
    scenes = _as_dict(open_truth(gts))
    document = {"format": TRUTH_FORMAT, "format_version": TRUTH_VERSION, "gts": scenes}
    text = msgspec.json.encode(document, enc_hook=lambda line: line.tolist()).decode()
    write_text(output, text + "\n")
    return len(scenes)


def _as_dict(source: Source) -> dict[str, dict[int | str, list[Floats]]]:
    if not source.entries:
        raise InputError(f"{source.name}: there are no scenes")
    truth: dict[str, dict[int | str, list[Floats]]] = {}
    for token, entry in source.entries.items():
        scenes, widths = read_geometry(source, [token])
        refuse_short_lines(scenes)
        classes = truth[token] = {}
        for line, label in enumerate(entry.labels):
            points = scenes.line(line)[:, : widths[line]].copy()
            classes.setdefault(_class_key(label), []).append(points)
    return truth


def _class_key(label: Any) -> int | str:
    text = str(plain(label)).removesuffix(".0")
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 20 else text
