import json
import shlex

import pytest

from tests.tiny import tiny


@pytest.fixture
def plans(project):
    tiny(project, device='host", "npu')
    other = 'extends = "plan.toml"\nname = "Wide, é"\n[[corpus]]\nname = "lengths"\ndevices = ["host"]'
    return project.write({"a.toml": 'extends = "plan.toml"', "wide one.toml": other})


def jobs(project, *words):
    [line] = project.command("matrix", *words).stdout.splitlines()
    return json.loads(line)["include"]


def test_it_has_each_plan_on_each_device_that_has_something_to_run(plans):
    assert jobs(plans, "a.toml", "wide one.toml") == [
        {"plan": "a.toml", "name": "a", "device": "host", "id": "a-host"},
        {"plan": "a.toml", "name": "a", "device": "npu", "id": "a-npu"},
        {"plan": "wide one.toml", "name": "Wide, é", "device": "host", "id": "wide-host"},
    ]


def test_its_jobs_run_and_merge(plans):
    found = jobs(plans, "wide one.toml", "--without", "npu", "--shards", "2")
    for index, job in enumerate(found):
        words = [job["plan"], "--device", job["device"], "--shard", job["shard"], "--out", index]
        assert plans.command(*words).code == 0
    assert "10 passed" in plans.command("merge", *range(len(found))).stdout


def test_ids_differ_where_names_differ_only_in_punctuation(plans):
    plans.write({"a!.toml": 'extends = "plan.toml"'})
    assert len({job["id"] for job in jobs(plans, "a.toml", "a!.toml", "--device", "host")}) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--without host --without npu", "no plan has a device left"),
        ("--shards 200", "it has 400 jobs"),
        ("--without mpu", "Did you mean 'npu'?"),
    ],
)
def test_a_matrix_that_ci_would_reject_is_refused(plans, words, message):
    ran = plans.command("matrix", "a.toml", *shlex.split(words))
    assert (ran.code, ran.stdout) == (2, "")
    assert message in ran.stderr
