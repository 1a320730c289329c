import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

# Seeded, so that a failure repeats; no deadline, as a first call may compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
