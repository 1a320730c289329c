"""Lists a package's public names, signatures and flags, one fact per line.

`python -m tests.public_api.surface [PACKAGE...]` adds new facts to the recorded lists. It never
removes one, but replaces a signature by a wider one that takes all the same calls.
"""

import ast
import dataclasses
import enum
import functools
import importlib
import inspect
import re
import sys
from pathlib import Path
from typing import is_typeddict

import msgspec
import typer

from tests.support.shared import REPOSITORY

PACKAGES = ("evalcore", "passage_eval", "pavebench", "robometrics", "sospa_eval")


def record_path(package):
    return Path(__file__).with_name(f"{package}.txt")


def recorded(package):
    path = record_path(package)
    return set(path.read_text(encoding="utf-8").splitlines()) if path.exists() else set()


@functools.cache
def surface(package):
    """Public modules are the package's root and those that its API page lists."""
    page = REPOSITORY / "docs" / package.replace("_", "-") / "api.md"
    listed = re.findall(r"^::: ([\w.]+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    facts, first_names = set(), {}
    for module in map(importlib.import_module, dict.fromkeys([package, *listed])):
        for name in (
            getattr(module, "__all__", ()) if module.__name__ == package else module.__all__
        ):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if callable(value) and first_names.setdefault(id(value), path) != path:
                facts.add(f"{path} is {first_names[id(value)]}")
            else:
                facts.update(describe(path, value))
    if package != "evalcore":
        app = importlib.import_module(f"{package}.cli").app
        facts.update(describe_command(package.replace("_", "-"), typer.main.get_command(app)))
    return facts


def describe(path, value):
    if inspect.isclass(value):
        yield from describe_class(path, value)
    elif inspect.isroutine(value):
        yield signature_fact(path, value)
    else:
        yield path


def describe_class(path, cls):
    yield path
    if issubclass(cls, enum.Enum):
        yield from (f"{path}.{member.name} = {member.value!r}" for member in cls)
    elif issubclass(cls, BaseException):
        yield from (f"{path} is a {base.__name__}" for base in cls.__mro__[1:-2])
    elif is_typeddict(cls):
        yield from (f"{path}[{key!r}]" for key in cls.__annotations__)
    elif not getattr(cls, "_is_protocol", False) and not issubclass(cls, dict | str):
        yield signature_fact(path, cls)
    if dataclasses.is_dataclass(cls):
        names = [field.name for field in dataclasses.fields(cls)]
        yield from (f"{path}.{name}" for name in names if not name.startswith("_"))
    elif issubclass(cls, msgspec.Struct):
        yield from (f"{path}.{name}" for name in cls.__struct_fields__)
    ours = [base for base in cls.__mro__ if base.__module__.partition(".")[0] in PACKAGES]
    for name in {name for base in ours for name in vars(base) if not name.startswith("_")}:
        member = inspect.getattr_static(cls, name)
        if isinstance(member, property | functools.cached_property):
            yield f"{path}.{name}"
        elif inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
            yield signature_fact(f"{path}.{name}", getattr(cls, name))


def signature_fact(path, function):
    """`name(parameters)`, without annotations, which callers do not depend on."""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=stable_default(parameter.default))
        for parameter in inspect.signature(function).parameters.values()
        if not parameter.name.startswith("_")
    ]
    return f"{path}{inspect.Signature(parameters)}".replace("Ellipsis", "...")


def stable_default(value):
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Path):
        return value.as_posix()
    plain = value is inspect.Parameter.empty or isinstance(value, str | int | float | tuple | None)
    return value if plain else ...


def describe_command(path, command):
    yield f"$ {path}"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for n, argument in enumerate(arguments, 1):
        yield f"$ {path} <argument {n}>"
        if argument.required:
            yield f"$ {path} <argument {n}> (required)"
    for option in command.params:
        if option not in arguments:
            default = stable_default(option.default)
            unset = default is None or default is ... or default is False
            suffix = " (required)" if option.required else "" if unset else f" = {default!r}"
            flags = option.opts + option.secondary_opts
            yield from (f"$ {path} {flag}{suffix}" for flag in flags)
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from describe_command(f"{path} {name}", subcommand)


def broken(before, now):
    """The facts of `before` that programs can no longer rely on."""
    signatures = {fact.partition("(")[0]: fact for fact in now if is_signature(fact)}

    def holds(fact):
        if is_signature(fact):
            current = signatures.get(fact.partition("(")[0])
            return current is not None and takes_the_same_calls(fact, current)
        optional = fact.removesuffix(" (required)")
        return optional != fact and any(f"{each} ".startswith(f"{optional} ") for each in now)

    return sorted(fact for fact in before - now if not holds(fact))


def newly_required(before, now):
    """Flags and arguments that an old command now demands."""
    demanded = (fact for fact in now - before if fact.endswith(" (required)"))
    return sorted(fact for fact in demanded if re.split(" [-<]", fact)[0] in before)


def is_signature(fact):
    return re.fullmatch(r"[\w.]+\(.*\)", fact) is not None


def takes_the_same_calls(before, now):
    """Names, positions and defaults stay as they were, and every addition is optional."""
    old, new = parameters_of(before), parameters_of(now)
    for name, (position, by_name, default) in old.items():
        if name not in new:
            return False
        new_position, new_by_name, new_default = new[name]
        moved = position is not None and position != new_position
        if moved or by_name > new_by_name or default not in (None, new_default):
            return False
    added = [new[name] for name in new.keys() - old.keys()]
    takes_from_star = "*" in old and any(position is not None for position, _, _ in added)
    return not takes_from_star and all(default is not None for _, _, default in added)


def parameters_of(fact):
    """Name to (position or None, whether it can be passed by name, default's text or None)."""
    found = ast.parse(f"def f({fact.partition('(')[2]}: ...").body[0].args
    positional = [*found.posonlyargs, *found.args]
    defaults = [None] * (len(positional) - len(found.defaults)) + found.defaults + found.kw_defaults
    parameters = {
        each.arg: (
            n if each in positional else None,
            each not in found.posonlyargs,
            default and ast.unparse(default),
        )
        for n, (each, default) in enumerate(
            zip([*positional, *found.kwonlyargs], defaults, strict=True)
        )
    }
    stars = {"*": found.vararg, "**": found.kwarg}
    return parameters | {name: (None, False, "()") for name, each in stars.items() if each}


if __name__ == "__main__":
    for each in sys.argv[1:] or PACKAGES:
        before, now = recorded(each), surface(each)
        lines = sorted({*broken(before, now), *now} - {*newly_required(before, now)})
        record_path(each).write_text("\n".join(lines) + "\n", encoding="utf-8")
