import logging
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, and their child processes must find this environment's commands.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ["MPLBACKEND"] = "agg"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the long tests")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("needs --slow")
    if item.get_closest_marker("mpi") and not shutil.which("mpirun"):
        pytest.skip("needs mpirun")


@pytest.fixture(autouse=True)
def warnings_are_logged():
    """Cobaya sets the root logger's level, which would silence a later test in the same process."""
    logging.getLogger().setLevel(logging.WARNING)


@pytest.fixture(scope="session")
def repo():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def packages_path():
    """Cobaya's stock BAO and supernova data."""
    if not os.environ.get("COBAYA_PACKAGES_PATH"):
        pytest.skip("needs COBAYA_PACKAGES_PATH")
    return str(Path(os.environ["COBAYA_PACKAGES_PATH"]).resolve())
