from functools import cache
from pathlib import Path

import pytest
import typer.main
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Typer builds its parser at every call, which a user's process makes once and ours make often.
typer.main.get_command = cache(typer.main.get_command)

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which is kept beside the checkout."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data sets are not at ../shared/data")
    return REAL_DATA
