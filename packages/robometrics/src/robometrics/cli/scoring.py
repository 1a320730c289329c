"""`evaluate` and `benchmark`: from files to a result."""

from pathlib import Path
from typing import Annotated

import typer

from evalcore.tables import Table
from robometrics.cli import console, options
from robometrics.cli.options import TruthFormat
from robometrics.cli.outcome import finish, stamp, stored_name
from robometrics.errors import InputError

Output = Annotated[Path, typer.Option(help="Where to write the result JSON.")]


def evaluate(
    output: Output,
    pred: Annotated[
        Path | None, typer.Option(help="Your predictions, as a file or a folder.")
    ] = None,
    gt: Annotated[
        Path | None, typer.Option(help="The ground truth, as a file or a folder.")
    ] = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME...", help="The metrics, as in --metrics ade fde. See list-metrics."
        ),
    ] = None,
    benchmark: Annotated[
        str | None,
        typer.Option(help="Use the metrics and rules of av2, av2-multi, nuscenes or eth-ucy."),
    ] = None,
    episodes: Annotated[
        list[Path] | None,
        typer.Option(help="A log of episodes to score. Repeat it for each training run."),
    ] = None,
    expect: Annotated[
        str | None,
        typer.Option(
            metavar="N|FILE",
            help="How many episodes each log should have, or a file with one id per line. "
            "An absent episode counts as a failure.",
        ),
    ] = None,
    last: Annotated[
        int | None,
        typer.Option(min=1, help="Score only this many episodes from the end of each log."),
    ] = None,
    threshold: options.Thresholds = None,
    gt_format: options.GtFormat = TruthFormat.AUTO,
    id_column: options.IdColumn = None,
    group_by: Annotated[
        str | None,
        typer.Option(
            help="The column whose values are independent of each other, such as seed. "
            "With none, each sample is independent."
        ),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="NAME=VALUE", help="A metric's parameter, such as dt=0.1."),
    ] = None,
    pack: options.Packs = None,
    higher_is_better: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column of the log in which high values are good."),
    ] = None,
    lower_is_better: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column of the log in which low values are good."),
    ] = None,
    resamples: Annotated[
        int | None, typer.Option(help="Also store a bootstrap interval, from this many resamples.")
    ] = None,
    confidence: options.Confidence = 0.95,
    seed: Annotated[int, typer.Option(min=0, help="The random seed for --resamples.")] = 0,
    cases: options.Cases = None,
    json: options.Json = False,
) -> None:
    """Score trajectories, forecasts or logs of episodes.

    Give --pred and --gt for trajectories and forecasts, or --episodes for logs. The exit code is 1
    if a threshold fails.
    """
    expected = None if expect is None else int(expect) if expect.isdecimal() else Path(expect)
    listed = expected if isinstance(expected, Path) else None
    options.protect([pred, gt, listed, *(episodes or ())], output, cases)
    thresholds = options.named_numbers("--threshold", threshold)
    if episodes:
        from robometrics.episodes import evaluate_episodes

        unused = {"pred": pred, "gt": gt, "metrics": metrics, "input": inputs, "pack": pack}
        options.refuse(
            "not used with --episodes", resamples=resamples, benchmark=benchmark, **unused
        )
        if both := set(higher_is_better or ()) & set(lower_is_better or ()):
            raise InputError(
                f"{min(both)} is given to both --higher-is-better and --lower-is-better"
            )
        result = evaluate_episodes(
            episodes,
            thresholds=thresholds,
            higher_is_better=dict.fromkeys(higher_is_better or (), True)
            | dict.fromkeys(lower_is_better or (), False),
            group_by=group_by,
            id_columns=id_column.split(",") if id_column else (),
            confidence=confidence,
            expect=expected,
            last=last,
        )
        stamp(result, "evaluate", episodes=", ".join(map(stored_name, episodes)))
    elif pred is None or gt is None or not (metrics or benchmark):
        raise InputError(
            "evaluate needs --pred, --gt and --metrics or --benchmark; or else --episodes"
        )
    else:
        from robometrics.datasets import evaluate_files

        options.refuse(
            "only used with --episodes",
            higher_is_better=higher_is_better,
            lower_is_better=lower_is_better,
            expect=expect,
            last=last,
        )
        options.protect_folders(
            [pred, gt if gt_format is TruthFormat.AUTO and not benchmark else None], output
        )
        options.load_packs(pack)
        result = evaluate_files(
            pred,
            gt,
            metrics=metrics if metrics and metrics != ["all"] else "all",
            thresholds=thresholds,
            format=gt_format.value,
            id_column=id_column,
            group_by=group_by,
            inputs=options.named_numbers("--input", inputs),
            resamples=resamples,
            confidence=confidence,
            seed=seed,
            benchmark=benchmark,
        )
        stamp(result, "evaluate", pred=pred, gt=gt)
        result.metadata["metric_names"] = metrics or [metric.name for metric in result.results]
    finish(result, output, json=json, cases=cases, confidence=confidence)


def list_profiles() -> None:
    """List the built-in profiles. A profile is a fixed set of metrics and thresholds."""
    from robometrics.benchmarks import list_profiles

    rows = [[p.name, ", ".join(p.metrics), p.description] for p in list_profiles()]
    console.print_result(Table(["Name", "Metrics", "Description"], rows).markdown())


def run_profile(
    profile: Annotated[str, typer.Argument(help="A name from `benchmark list`.")],
    pred: Annotated[Path, typer.Option(help="The predicted trajectory.")],
    gt: Annotated[Path, typer.Option(help="The true trajectory.")],
    output: Output,
    json: options.Json = False,
) -> None:
    """Score one trajectory with a profile's metrics and thresholds."""
    from robometrics import benchmarks
    from robometrics.io import load_trajectory

    options.protect([pred, gt], output)
    prediction, truth = load_trajectory(pred), load_trajectory(gt)
    if prediction.shape != truth.shape:
        raise InputError(f"{pred}: shape {prediction.shape}, but {gt} has {truth.shape}")
    try:
        result = benchmarks.run_profile(profile, prediction=prediction, ground_truth=truth)
    except KeyError as error:
        raise InputError(error.args[0]) from error
    stamp(result, "benchmark run", pred=pred, gt=gt)
    finish(result, output, json=json, table=False)
