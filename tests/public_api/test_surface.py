import pytest

from tests.public_api.surface import (
    PACKAGES,
    broken,
    is_signature,
    newly_required,
    recorded,
    surface,
)


@pytest.mark.parametrize("package", PACKAGES)
def test_nothing_public_was_removed_or_changed(package):
    before, now = recorded(package), surface(package)
    assert not broken(before, now) + newly_required(before, now), "Programs may rely on these."


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_is_recorded(package):
    def names(facts):
        return {fact.partition("(")[0] if is_signature(fact) else fact for fact in facts}

    known = names(recorded(package))
    # A field of a recorded class needs no entry: the class's signature says if it is optional.
    new = [name for name in names(surface(package)) - known if not is_field(name, package)]
    assert not new, "To keep these for good, run: python -m tests.public_api.surface"


def is_field(name, package):
    owner, _, field = name.rpartition(".")
    return any(
        is_signature(fact) and fact.startswith(f"{owner}(") and f"{field}=" in fact
        for fact in surface(package)
    )


@pytest.mark.parametrize(
    ("before", "now", "holds"),
    [
        ("m.f(a, b=1)", "m.f(a, b=1, c=2)", True),
        ("m.f(a, *, b=1)", "m.f(a, *, c=None, b=1)", True),
        ("m.f(a, *, b)", "m.f(a=0, b=1, **rest)", True),
        ("m.f(a, /)", "m.f(a)", True),
        ("m.f(a, b=1)", "m.f(a, c=2, b=1)", False),
        ("m.f(a, b=1)", "m.f(a, b=2)", False),
        ("m.f(a, b=1)", "m.f(a, b)", False),
        ("m.f(a, b=1)", "m.f(a, *, b=1)", False),
        ("m.f(a, b=1)", "m.f(a, b=1, *, c)", False),
        ("m.f(a, b=1)", "m.f(a, c=1)", False),
        ("m.f(a)", "m.f(a, /)", False),
        ("m.f(a)", "m.g(a)", False),
        ("m.f(a, *rest)", "m.f(a, b=1, *rest)", False),
        ("m.f(a, **rest)", "m.f(a)", False),
        ("$ m run --out (required)", "$ m run --out = 'a'", True),
        ("$ m run --out (required)", "$ m run --output (required)", False),
        ("$ m run --out", "$ m run --out (required)", False),
        ("$ m run --seed = 0", "$ m run --seed = 1", False),
    ],
)
def test_only_a_change_that_breaks_a_call_is_reported(before, now, holds):
    assert (not broken({before}, {now})) == holds


def test_an_old_command_may_not_demand_more():
    now = {"$ m run --a (required)", "$ m run <argument 1> (required)", "$ m new --a (required)"}
    assert newly_required({"$ m run"}, now) == sorted(now - {"$ m new --a (required)"})
