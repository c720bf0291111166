import shutil
import subprocess

import pytest

from tests.helpers import REPO


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_finds_nothing_in_the_workflows():
    workflows = sorted(REPO.glob(".github/workflows/*.yml"))
    done = subprocess.run(["actionlint", *workflows], cwd=REPO, capture_output=True, text=True)
    assert workflows
    assert done.returncode == 0, done.stdout + done.stderr
