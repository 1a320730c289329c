"""Giving both sides their track ids before C-mAP is scored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from sospa_eval.io.infos import Records, pose_of
from sospa_eval.io.loading import Loaded, load_predictions, load_truth
from sospa_eval.io.sources import Data, Source
from sospa_eval.io.tracks import Ids, frames_by_drive, read_true_ids
from sospa_eval.io.values import as_mapping
from sospa_eval.records.settings import Settings
from sospa_eval.scoring.tracking import Pose, track

_TRUE_OVERLAP = 0.01
_PREDICTED_OVERLAP = 0.001


def with_ids(
    truth: Source,
    preds: Source,
    settings: Settings,
    drives: Mapping[str, str],
    infos: tuple[str, Records],
    gt_tracks: Data | None,
) -> tuple[Source, Source]:
    """Both sides, with their given ids or else with those of the tracker.

    Args:
        infos: The name and the records of the infos file. Without records, the poses are those
            of the predictions' `meta`.
    """

    def pose(token: str) -> Pose:
        name, records = infos
        if records:
            return pose_of(records[token], f"{name}: token {token!r}")
        where = f"{preds.scene_name(token)}, meta"
        record = preds.entries[token].record if token in preds.entries else {}
        return pose_of(as_mapping(record.get("meta", {}), where), where)

    def tracked(
        source: Source,
        load: Callable[[Source, Sequence[str], Settings], Loaded],
        look_back: int,
        least_overlap: float,
    ) -> Ids:
        ids = {token: [-1] * len(entry.labels) for token, entry in source.entries.items()}
        for tokens in frames_by_drive(drives).values():
            scenes = load(source, tokens, settings).scenes
            found = track(scenes, [*map(pose, tokens)], settings, look_back, least_overlap)
            for scene, position, its_id in zip(scenes.scene, scenes.position, found, strict=True):
                ids[tokens[scene]][position] = its_id
        return ids

    if gt_tracks is None:
        true_ids = tracked(truth, load_truth, 1, _TRUE_OVERLAP)
    else:
        true_ids = read_true_ids(gt_tracks, truth, drives)
    if preds.needs_tracking:
        predicted_ids = tracked(preds, load_predictions, settings.look_back, _PREDICTED_OVERLAP)
        preds = replace(preds, ids=predicted_ids)
    return replace(truth, ids=true_ids), preds
