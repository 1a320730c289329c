"""What C-mAP reads besides lines: the drive and place of each frame, and track ids."""

from collections.abc import Mapping, Sequence
from typing import Any

from sospa_eval.errors import InputError
from sospa_eval.io.groups import refuse_look_alikes
from sospa_eval.io.sources import Data, Source, content_of
from sospa_eval.io.tokens import by_token
from sospa_eval.io.values import as_list, as_mapping, fields_of, plain, whole_number

Frame = tuple[str, int]
"""A drive, and a frame's place in it."""
Ids = dict[str, list[int]]
"""For each token, the id of each line, in the order of its `Entry`."""


def frame_of(source: Source, token: str) -> Frame | None:
    """Where a submission itself puts this frame, if it does."""
    record = source.entries[token].record if token in source.entries else {}
    drive, place = plain(record.get("scene_name")), record.get("local_idx")
    if not isinstance(drive, str | int) or drive == "" or place is None:
        return None
    return str(drive), whole_number(place, f"{source.scene_name(token)}, local_idx")


def ordered_drives(frames: Mapping[str, Frame | None], name: str) -> dict[str, str]:
    """Each token's drive, with the frames of a drive in order."""
    tokens: dict[Frame, str] = {}
    for token, frame in frames.items():
        if frame is None:
            raise InputError(
                f"{name}: token {token!r} has no scene_name and local_idx; C-mAP needs the drive "
                "and the order of every frame, so give --groups"
            )
        if tokens.setdefault(frame, token) != token:
            raise InputError(
                f"{name}: the tokens {tokens[frame]!r} and {token!r} are both frame {frame[1]} of "
                f"the drive {frame[0]!r}"
            )
    refuse_look_alikes(name, (drive for drive, _ in tokens))
    return {tokens[frame]: frame[0] for frame in sorted(tokens)}


def frames_by_drive(drives: Mapping[str, str]) -> dict[str, list[str]]:
    frames: dict[str, list[str]] = {}
    for token, drive in drives.items():
        frames.setdefault(drive, []).append(token)
    return frames


def predicted_ids(source: Source, tokens: Sequence[str]) -> Ids | None:
    """The submission's own `global_ids` in these scenes, or None if it has none."""
    entries = {token: source.entries[token] for token in tokens if token in source.entries}
    given = {token: entry.record.get("global_ids") for token, entry in entries.items()}
    if all(given[token] is None for token in entries) and any(n.labels for n in entries.values()):
        return None
    ids = {}
    for token, entry in entries.items():
        where = f"{source.scene_name(token)}, global_ids"
        listed = [] if given[token] is None else as_list(given[token], where)
        if len(listed) != len(entry.labels):
            raise InputError(f"{where}: {len(listed)} ids for {len(entry.labels)} lines")
        ids[token] = [whole_number(each, where) for each in listed]
    return ids


def read_true_ids(gt_tracks: Data, truth: Source, drives: Mapping[str, str]) -> Ids:
    """Read MapTracker's `*_gt_tracks.pkl`, whose frames must be those of the truth."""
    name, content = content_of(gt_tracks, "gt_tracks", dict[str, Any])
    tracks, ids = dict(by_token(name, as_mapping(content, name).items())), {}
    frames = frames_by_drive(drives)
    if odd := sorted(frames.keys() - tracks.keys()) or sorted(tracks.keys() - frames.keys()):
        side = "tracks" if odd[0] in frames else "truth"
        raise InputError(f"{name}: the drive {odd[0]!r} is missing from the {side}")
    for drive, tokens in frames.items():
        where = f"{name}: drive {drive!r}"
        (listed,) = fields_of(tracks[drive], where, "instance_ids")
        if not isinstance(listed, list | tuple) or len(listed) != len(tokens):
            count = len(listed) if isinstance(listed, list | tuple) else "no list of"
            raise InputError(f"{where}: it has {count} frames, and the truth has {len(tokens)}")
        for index, (token, frame) in enumerate(zip(tokens, listed, strict=True)):
            ids[token] = _true_ids(frame, truth.entries[token].labels, f"{where}, frame {index}")
    return ids


def ids_by_token(gt_ids: Any, truth: Source) -> Ids:
    """Read `{token: {class: ids}}`."""
    given = dict(by_token("gt_ids", as_mapping(gt_ids, "gt_ids").items()))
    return {
        token: _true_ids(given.get(token, {}), entry.labels, f"gt_ids: token {token!r}")
        for token, entry in truth.entries.items()
    }


def _true_ids(frame: Any, labels: list[Any], where: str) -> list[int]:
    """From `{class: ids}`, where the ids are a list or `{line's position: id}`."""
    given = {_class_text(label): ids for label, ids in as_mapping(frame, where).items()}
    classes = [*map(_class_text, labels)]
    in_order = {}
    for label in dict.fromkeys([*classes, *given]):
        place, ids = f"{where}, class {label}", given.get(label, [])
        if isinstance(ids, Mapping):
            by_position = {str(plain(position)): each for position, each in ids.items()}
            ids = [by_position.get(str(position)) for position in range(len(ids))]
        listed = [whole_number(each, place) for each in as_list(ids, place)]
        if len(listed) != classes.count(label):
            raise InputError(f"{place}: {len(listed)} ids for {classes.count(label)} true lines")
        if len({*listed}) < len(listed):
            raise InputError(f"{place}: an id is given to two lines")
        in_order[label] = iter(listed)
    return [next(in_order[label]) for label in classes]


def _class_text(label: Any) -> str:
    return str(plain(label)).removesuffix(".0")
