"""The texts of a kernel's generated modules."""

from pathlib import Path

from runner.cases.generators import GeneratorFailed, Locate, emit
from runner.cases.texts import without_text
from runner.plan.load import LoadedPlan
from runner.steps.tables import read_table


def generate(loaded: LoadedPlan, name: str, locate: Locate = Path) -> str:
    """Raises GeneratorFailed. The table is always the user's own, wherever the generator is."""
    module = loaded.plan.kernel.generated[name]
    values: dict[str, object] = dict(module.args)
    if module.table:
        rows = read_table(loaded, ("kernel", "generated", name), module.table)
        values["rows"] = [without_text(row) for row in rows]
    text = emit(loaded.plan, module, values, module.timeout, locate)
    if not text.strip() or "\0" in text:
        raise GeneratorFailed(f"{module.generator or module.command} gave no source text")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def generated_sources(loaded: LoadedPlan) -> dict[Path, str]:
    sources = {}
    for name, module in loaded.plan.kernel.generated.items():
        try:
            sources[module.file] = generate(loaded, name)
        except GeneratorFailed as error:
            remedy = "The function must return the module's text, or the command print it."
            raise loaded.error(("kernel", "generated", name), str(error), remedy) from None
    return sources
