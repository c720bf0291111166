import pytest

from tests.helpers import Project
from tests.report.mixed import run_mixed


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """One run with a little of everything, which the tests of each format read."""
    return run_mixed(Project(tmp_path_factory.mktemp("mixed")))
