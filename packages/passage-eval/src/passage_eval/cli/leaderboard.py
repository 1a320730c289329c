"""Commands that keep a local leaderboard."""

from pathlib import Path
from typing import Annotated

import typer

from passage_eval.cli import console
from passage_eval.cli.options import AsJson, Resume, Scheduler, SpecFile, Workers
from passage_eval.cli.running import print_scores
from passage_eval.errors import InputError
from passage_eval.records import DEFAULT_RESULTS_ROOT

Root = Annotated[Path, typer.Option(help="The leaderboard's folder: a spec's results_root.")]

_DEFAULT_ROOT = Path(DEFAULT_RESULTS_ROOT)


def bench(
    spec: SpecFile,
    output: Annotated[
        Path | None, typer.Option(help="The run's folder; by default a new one in results_root.")
    ] = None,
    resume: Resume = False,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Run and score a spec, and enter each seed on the leaderboard with its sidecar."""
    from passage_eval.execution.runner import run_spec
    from passage_eval.execution.scoring import score_run
    from passage_eval.io.specs import load_spec
    from passage_eval.leaderboard.from_run import new_run_folder, submit_run
    from passage_eval.parallel import open_executor

    if resume and output is None:
        raise InputError("--resume needs --output: the folder of the run to finish")
    source = load_spec(spec)
    output = output or new_run_folder(source)
    with open_executor(workers, scheduler) as executor, console.observer(as_json) as observer:
        observer.announce(f"Saving to {output}.")
        run_spec(source, output, resume=resume, executor=executor, observer=observer)
        scores = score_run(output, dataset=source.dataset_path, observer=observer)
        observer.announce(f"Entered in {submit_run(source, output)}.")
    print_scores(scores, as_json)


def leaderboard(
    root: Root = _DEFAULT_ROOT,
    metric: Annotated[str, typer.Option(help="Rank by this column.")] = "cost_regret_median",
    as_json: AsJson = False,
) -> None:
    """Print the leaderboard: means over seeds, ranked within each cohort."""
    from passage_eval.leaderboard import load_leaderboard
    from passage_eval.leaderboard.scoreboard import scoreboards

    rows = load_leaderboard(root)
    boards = scoreboards(rows, metric)
    if as_json:
        console.print_json(rows)
    else:
        console.print_result("\n\n".join(f"{title}\n{table.text()}" for title, table in boards))


def rebuild(root: Root = _DEFAULT_ROOT) -> None:
    """Write leaderboard.csv again from the stored entries."""
    from passage_eval.leaderboard import rebuild_leaderboard

    console.print_written(rebuild_leaderboard(root))
