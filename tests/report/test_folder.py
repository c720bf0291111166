"""However a run ends, nothing in `--out` reads better than its exit status."""

import json
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from tests.helpers import RUNNER, environment
from tests.tiny import REFERENCE, mutant, tiny


@pytest.fixture
def passed(project):
    assert tiny(project, mutant("thrice", "* 2", "* 3")).run().code == 0
    assert len(list((project.path / "out").iterdir())) == 4
    return project


def assert_reads_as_failure(project, word):
    out = project.path / "out"
    assert json.loads((out / "report.json").read_bytes())["ok"] is False
    assert ElementTree.parse(out / "junit.xml").find(".//testcase/error") is not None
    assert f"<h1>{word}" in (out / "report.html").read_text()
    assert sorted(path.name for path in out.iterdir()) == ["junit.xml", "report.html", "report.json"]


@pytest.mark.parametrize("words", [["-k", "nothing"], ["--shard", "3/2"], ["--no-such-option"]])
def test_bad_usage_replaces_earlier_reports(passed, words):
    assert passed.run(*words).code == 2
    assert_reads_as_failure(passed, "INCOMPLETE")


def test_a_run_in_which_nothing_ran_reads_as_a_failure(passed):
    assert passed.run("--summary-file", "lines", env={"CXX": "no-such-compiler"}).code == 3
    assert_reads_as_failure(passed, "COULD NOT JUDGE")
    assert (
        (passed.path / "lines").read_text().endswith("COULD NOT JUDGE: nothing ran, so nothing was proved\n")
    )


def test_a_report_that_cannot_be_written_is_not_a_pass(passed):
    ran = passed.run("--summary-file", "/dev/full")
    assert ran.code == 3
    assert "COULD NOT JUDGE" in ran.stdout
    assert_reads_as_failure(passed, "INCOMPLETE")


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_reads_as_incomplete(passed, number, code):
    waiting = "    print('waiting', flush=True)\n    time.sleep(9)\n    return"
    passed.write({"ref.py": "import time\n" + REFERENCE.replace("    return", waiting)})
    words = [*RUNNER, "plan.toml", "--out", "out"]
    with subprocess.Popen(words, cwd=passed.path, env=environment(), stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if b"waiting" in line)
        process.send_signal(number)
        assert process.wait() == code
    assert_reads_as_failure(passed, "INCOMPLETE")
