"""Follows docs/first-plan.md with the page's own code blocks."""

import re

import pytest

from tests.helpers import REPO, need


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=pytest.mark.slow)])
def test_each_step_of_the_page_ends_as_it_says(project, compiler):
    need(compiler)
    page = (REPO / "docs/first-plan.md").read_text()
    kernel, reference, plan, bounds, mutation = re.findall(r"^```\w+\n(.*?)^```", page, re.M | re.S)

    def run():
        return project.run("--device", "aie2-model", plan="mine/plan.toml", env={"CXX": compiler})

    assert project.command("init", "mine").code == 0
    project.write({"mine/dot.cc": kernel, "mine/reference.py": reference, "mine/plan.toml": plan})
    ran = run()
    lines = {r["location"]["line"] for r in ran.results(ok=False)}
    assert (ran.code, "accumulator-wrap" in ran.faults()) == (1, True), ran
    assert ["aie::mac" in kernel.splitlines()[line - 1] for line in lines] == [True]

    project.append("mine/plan.toml", bounds).append("mine/plan.toml", mutation)
    ran = run()
    assert ran.code == 0 and len(ran.results(outcome="killed")) > 10, ran
