"""Keeping a command from writing over what it reads."""

from collections.abc import Iterable
from pathlib import Path

from pavebench.errors import InputError
from pavebench.io.listings import named_files


def protect_inputs(
    output: Path | None, *inputs: Path | None, listings: Iterable[Path | None] = ()
) -> None:
    """Refuse an output that is an input, a listing, or a file that a listing names."""
    if output is None:
        return
    listed = [file for each in listings if each for file in (each, *named_files(each))]
    if output.resolve() in {each.resolve() for each in (*inputs, *listed) if each}:
        raise InputError(f"{output}: this is an input of the command; choose another output")
