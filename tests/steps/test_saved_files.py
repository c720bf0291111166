"""Files as people save them give the same results as clean ones."""

from tests.helpers import Project, runner
from tests.tiny import tiny, verdicts

MORE = """
[[mutant]]
name = "zwölf"
module = "k"
text = '''i++)
y[i]'''
replacement = '''i++)
y[0]'''

[mutation]
generate = ["k"]
min_score = 50
"""
BODY = "for (int32_t i = 0; i < n; i++)\ny[i] = x[i] * TWO; // größer"


def made(path):
    project = tiny(Project(path), MORE, BODY, '#include "../two.h"').write({"../two.h": "#define TWO 2\n"})
    return project.edit("plan.toml", "[kernel]", 'name = "saved"\n[kernel]')


def test_crlf_a_byte_order_mark_odd_paths_and_the_c_locale_change_nothing(tmp_path):
    clean = made(tmp_path / "a" / "clean").run()
    saved = made(tmp_path / "Mes données #1" / "it's $HOME; é")
    for file in [*saved.path.iterdir(), saved.path.parent / "two.h"]:
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    before = {file: file.read_bytes() for file in saved.path.iterdir()}
    ran = runner(saved.path / "plan.toml", cwd="/", out=tmp_path / "out", env={"LC_ALL": "C"})
    assert (clean.code, ran.code) == (0, 0), ran
    assert verdicts(ran) == verdicts(clean)
    assert {file: file.read_bytes() for file in saved.path.iterdir()} == before


def test_a_latin1_comment_in_a_kernel_is_harmless(project):
    source = (tiny(project, "[mutation]\ngenerate = ['k']\nmin_score = 50").path / "k.cc").read_bytes()
    ran = project.write({"k.cc": b"// gr\xf6\xdfer\n" + source}).run()
    assert ran.code == 0, ran


def test_a_utf16_kernel_is_refused_by_name(project):
    source = (tiny(project).path / "k.cc").read_text()
    ran = project.write({"k.cc": source.encode("utf-16")}).run()
    assert (ran.code, "UTF-16" in ran.stderr) == (2, True), ran


def test_an_edit_reaches_a_header_that_is_included_through_a_link(project):
    more = "[[mutant]]\nname = 'm'\nmodule = 'h'\ntext = 'v * 2'\nreplacement = 'v * 3'"
    tiny(project, more, "for (int i = 0; i < n; i++) y[i] = two(x[i]);", '#include "link/two.h"')
    project.write({"real/two.h": "inline int two(int v) { return v * 2; }"})
    (project.path / "link").symlink_to("real")
    ran = project.edit("plan.toml", '"k.cc"', '"k.cc", h = "real/two.h"').run()
    assert (ran.code, ran.one(kind="mutant")["outcome"]) == (0, "killed"), ran
