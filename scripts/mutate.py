"""Changes one line at a time in a copy of the source, to find faults that no test notices."""

import argparse
import ast
import copy
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

PAIRS = [
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div),
    (ast.Lt, ast.LtE),
    (ast.Gt, ast.GtE),
    (ast.Eq, ast.NotEq),
    (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn),
    (ast.And, ast.Or),
    ("min", "max"),
    ("minimum", "maximum"),
    ("any", "all"),
    ("floor", "ceil"),
    ("mean", "sum"),
]
SWAPS = dict(PAIRS) | {second: first for first, second in PAIRS}


def mutated(node: ast.AST) -> ast.AST | None:
    """The node with one small fault, or None if there is none to make in it."""
    changed = copy.copy(node)
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in SWAPS:
            changed.op = SWAPS[type(op)]()
        case ast.Compare(ops=[op, *rest]) if type(op) in SWAPS:
            changed.ops = [SWAPS[type(op)](), *rest]
        case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.Invert()):
            return node.operand
        case ast.Name(id=name, ctx=ast.Load()) if name in SWAPS:
            changed.id = SWAPS[name]
        case ast.Attribute(attr=name) if name in SWAPS:
            changed.attr = SWAPS[name]
        case ast.Constant(value=bool(value)):
            changed.value = not value
        case ast.Constant(value=int(value) | float(value)):
            changed.value = value + 1
        case _:
            return None
    return changed


def computing_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Every node but those of messages, decorators and `strict=` flags, which move no score."""
    is_flag = isinstance(node, ast.keyword) and node.arg in ("strict", "stacklevel")
    if not (is_flag or isinstance(node, ast.Raise | ast.JoinedStr)):
        yield node
        for child in ast.iter_child_nodes(node):
            if child not in getattr(node, "decorator_list", ()):
                yield from computing_nodes(child)


def mutations(file: Path) -> Iterator[tuple[Path, int, bytes]]:
    """Each possible change, as a line's number and its new text."""
    lines = file.read_bytes().splitlines(keepends=True)
    for node in computing_nodes(ast.parse(b"".join(lines))):
        if (changed := mutated(node)) and node.lineno == node.end_lineno:
            text, line = ast.unparse(changed), lines[node.lineno - 1]
            text = f"({text})" if isinstance(changed, ast.BinOp | ast.BoolOp) else text
            yield (
                file,
                node.lineno,
                line[: node.col_offset] + text.encode() + line[node.end_col_offset :],
            )


def passes(tests: list[str], source: Path, seconds: float) -> bool:
    command = [sys.executable, "-m", "pytest", "-xq", "-p", "no:cacheprovider", *tests]
    # Bytecode is keyed on size and seconds, which two mutations of one file can share.
    environment = os.environ | {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": "1"}
    try:
        done = subprocess.run(command, env=environment, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, help="files or folders of one package")
    parser.add_argument("--tests", nargs="+", required=True, help="run in this order")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, nargs="+", help="repeat the changes of these numbers")
    parser.add_argument("--timeout", type=float, default=600, help="seconds per run of the tests")
    options = parser.parse_args()
    files = [f for p in options.sources for f in (sorted(p.rglob("*.py")) if p.is_dir() else [p])]
    source = next(folder for folder in files[0].parents if folder.name == "src")
    possible = [each for file in files for each in mutations(file)]
    chosen = random.Random(options.seed).sample(possible, min(options.count, len(possible)))
    with tempfile.TemporaryDirectory() as folder:
        scratch = shutil.copytree(source, Path(folder, "src"))
        if not passes(options.tests, scratch, options.timeout):
            sys.exit("the tests fail before any change")
        for number, (file, line_number, line) in enumerate(chosen):
            if options.only and number not in options.only:
                continue
            target = scratch / file.relative_to(source)
            lines = (original := target.read_bytes()).splitlines(keepends=True)
            target.write_bytes(b"".join([*lines[: line_number - 1], line, *lines[line_number:]]))
            outcome = "SURVIVED" if passes(options.tests, scratch, options.timeout) else "caught"
            print(f"{number} {outcome} {file}:{line_number}: {line.decode().strip()}", flush=True)
            target.write_bytes(original)
        if not passes(options.tests, scratch, options.timeout):
            sys.exit("the tests now fail without any change, so these results are void")


if __name__ == "__main__":
    main()
