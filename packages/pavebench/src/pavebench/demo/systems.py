"""Invented systems: the truth with seeded mistakes, and made-up latencies and costs."""

from typing import NamedTuple

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from pavebench.demo.lots import Lot
from pavebench.geometry.polygons import Region
from pavebench.io.shapes import parts_record
from pavebench.io.text import Record
from pavebench.records.settings import Task


class System(NamedTuple):
    name: str
    error_m: float
    blunder_rate: float
    latency_ms: float
    cost_usd: float


BASELINE = System("baseline", error_m=0.7, blunder_rate=0.25, latency_ms=2500, cost_usd=0.01)
CANDIDATE = System("candidate", error_m=0.25, blunder_rate=0.02, latency_ms=5000, cost_usd=0.04)
SEGMENTER = System("segmenter", error_m=0.4, blunder_rate=0.1, latency_ms=400, cost_usd=0.001)


def guessed_area(
    lot: Lot, truth: BaseGeometry, system: System, rng: np.random.Generator
) -> BaseGeometry:
    error = system.error_m / lot.gsd
    guess = affinity.translate(truth, *rng.normal(0, error / 2, 2))
    guess = guess.buffer(rng.normal(0, error / 3), join_style="mitre")
    if rng.random() < system.blunder_rate:
        left, top, right, bottom = truth.bounds
        shadow = shapely.Point(rng.uniform(left, right), bottom).buffer((bottom - top) / 2, 3)
        guess = guess.convex_hull - shadow
    return guess & shapely.box(0, 0, *lot.size)


def answer(lot: Lot, task: str, system: System, rng: np.random.Generator) -> Record:
    if task == Task.STALL_COUNT:
        seen = lot.markers[rng.random(len(lot.markers)) > system.blunder_rate / 2]
        stalls = seen + rng.normal(0, system.error_m / lot.gsd, seen.shape)
        return {"count": len(stalls), "stalls": stalls.round(1)}
    truths: dict[str, BaseGeometry] = {
        Task.SEMANTIC_MASK: lot.pavement,
        Task.SCOPE_POLYGON: lot.scope,
    }
    guess = guessed_area(lot, truths.get(task, lot.main), system, rng)
    return parts_record(Region.of(shapely.set_precision(guess, 0.125)).parts())


def timing(system: System, rng: np.random.Generator) -> Record:
    effort = rng.uniform(0.6, 1.4)
    return {
        "latencyMs": round(system.latency_ms * effort),
        "costUsd": round(system.cost_usd * effort, 4),
    }
