"""Stands in for Peano's ld.lld, as far as it merges objects, with the host's linker and lld's wording."""

import re
import subprocess
import sys

words = sys.argv[1:]
for word in words:
    if word.startswith("-") and not re.fullmatch(r"-r|-o|--gc-sections|--undefined=\w+", word):
        sys.exit(f"ld.lld: error: unknown argument '{word}'")
if "-r" not in words:
    sys.exit("ld.lld: error: a program for the core needs aiecc's linker script")
done = subprocess.run(["ld", *words], capture_output=True, text=True)
sys.stderr.write(
    re.sub(r".*multiple definition of .(.*?)'.*", r"ld.lld: error: duplicate symbol: \1", done.stderr)
)
sys.exit(done.returncode)
