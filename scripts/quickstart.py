"""Set up .venv in this checkout, then run the main job or the tests. Needs only Python 3.11+."""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
MODELS = ("gengp_cc", "gengp_cc_cubic")  # the paper's, and the default one
HAS_MPI_WHEEL = os.name != "nt"
COMMANDS = ENVIRONMENT / ("bin" if HAS_MPI_WHEEL else "Scripts")


def call(command: str, *arguments: str | Path) -> None:
    print("+", command, *arguments, flush=True)
    if status := subprocess.call([COMMANDS / command, *arguments], cwd=ROOT):
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test", action="store_true", help="run the tests; pytest gets the rest")
    options, rest = parser.parse_known_args()
    if rest and not options.test:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")

    if not (COMMANDS / "pip").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=HAS_MPI_WHEEL)
    extras = ",".join(["mpich"] * HAS_MPI_WHEEL + ["test"] * options.test)
    call("python", "-m", "pip", "install", "--quiet", "-e", f".[{extras}]" if extras else ".")

    if options.test:
        call("python", "-m", "pytest", "-n", "2", "--dist", "loadfile", *rest)
        return
    # --resume keeps a finished chain, and carries on with an interrupted one.
    for name in MODELS:
        job = [f"yaml/{name}.yaml", "--resume"]
        if HAS_MPI_WHEEL:
            call("mpirun", "-n", "2", COMMANDS / "cobaya-run", *job)
        else:
            call("cobaya-run", *job)
    call("gengp", "report", *(f"chains/{name}" for name in MODELS))


if __name__ == "__main__":
    main()
