"""Vector accesses to a kernel's own arrays and to its inputs. One build holds every entry."""

import pytest

from tests.helpers import Project, need

HEAD = """\
#include <aie_api/aie.hpp>
alignas(64) static const int16 table[32] = {1, 2, 3};
#define LOAD(at) { volatile int16 lane = aie::load_v<32>(at)[31]; }
#define COPY(from, to) for (int i = 0; i < n; i += 32) aie::store_v(to + i, aie::load_v<32>(from + i));
"""
ENTRIES = {
    "local_read_past_its_end": ("alignas(64) int16 t[48] = {}; LOAD(t + n / 2)", ["out-of-bounds"]),
    "local_written_past_its_end": ("alignas(64) int16 t[32]; COPY(x, t) LOAD(t)", ["out-of-bounds"]),
    "table_walked_too_far": ("for (auto p = table; n > 0; n -= 32, p += 32) LOAD(p)", ["out-of-bounds"]),
    "table_read_before_its_start": ("auto p = table; LOAD(p + n - 96)", ["out-of-bounds"]),
    "local_without_alignas": ("int16 t[64]; COPY(x, t) COPY(t, y)", ["misaligned"]),
    "local_aligned_for_aie2_alone": ("alignas(32) int16 t[64]; COPY(x, t) COPY(t, y)", ["misaligned"]),
    "input_stored_to": ("COPY(x, x)", ["input-modified"]),
    "local_walked_backwards": ("alignas(64) int16 t[64] = {}, *p = t + n; while (p > t) LOAD(p -= 32)", []),
    "rows_read_as_one": ("alignas(64) int16 t[4][16], *p = t[0]; COPY(x, p) COPY(p, y)", []),
    "placed_by_chess": ("int16 chess_storage(%chess_alignof(v32int16)) t[64]; COPY(x, t) COPY(t, y)", []),
    "local_read_unaligned": ("int16 t[40] = {}; y[0] += aie::load_unaligned_v<32>(t + n / 8)[0];", []),
    "narrow_vector_of_a_local": ("alignas(16) int16 t[16] = {}; y[0] += aie::load_v<8>(t + n / 8)[0];", []),
}
ROW = """
[entry.{0}]
args = [
  {{ name = "x", dtype = "int16", role = "in", shape = [64] }},
  {{ name = "y", dtype = "int16", role = "out", shape = [64] }},
  {{ name = "n", dtype = "int32" }},
]
[[corpus]]
name = "{0}"
entry = "{0}"
reference = "ref.py:same"
sweep = {{ n = [64] }}
patterns = ["random"]
"""


def written(project, names, head=HEAD):
    entries = [
        f'extern "C" void {n}(int16 *x, int16 *y, int n) {{ COPY(x, y) {ENTRIES[n][0]} }}' for n in names
    ]
    plan = 'devices = ["aie2p-model"]\nkernel.modules.k = "k.cc"\n' + "".join(map(ROW.format, names))
    return project.write(
        {"k.cc": head + "\n".join(entries), "ref.py": "same = lambda x: x", "plan.toml": plan}
    )


@pytest.fixture(scope="module", params=["g++", "clang++"])
def ran(request, tmp_path_factory):
    need(request.param)
    return written(Project(tmp_path_factory.mktemp("locals")), ENTRIES).run(env={"CXX": request.param})


@pytest.mark.parametrize("name", ENTRIES)
def test_the_fault_and_its_line_do_not_depend_on_where_the_compiler_puts_an_array(ran, name):
    result = ran.one(set=name)
    assert result["faults"] == ENTRIES[name][1], result["message"]
    assert result["ok"] or result["location"]["line"] == HEAD.count("\n") + 1 + list(ENTRIES).index(name)
