"""Times cobaya_gengp beside its peers, in one run on one thread.

    pip install -e ".[benchmark]"
    python scripts/benchmark.py [PART ...] [--old CHECKOUT]

It needs Cobaya's BAO and supernova data. GaPP and CosmoFit are timed if they import. Times are
CPU times: the best of several turns each.
"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks import features, likelihoods
from benchmarks.dark_energy import dark_energy
from benchmarks.theories import theories
from threadpoolctl import threadpool_limits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help="all by default; a wrong name lists them")
    parser.add_argument("--old", type=Path, help="a checkout of the last release, to race")
    args = parser.parse_args()
    parts = {
        "likelihood": likelihoods.likelihood,
        "fit": likelihoods.fit,
        "bands": likelihoods.bands,
        "large": likelihoods.large,
        "dark-energy": dark_energy,
        "theories": theories,
        "commands": partial(features.commands, args.old),
        "python": features.python,
        "cobaya": features.cobaya,
        "start-up": features.start_up,
    }
    if not set(args.parts) <= set(parts):
        parser.error(f"choose from {', '.join(parts)}")
    print("| Task; the other code | Ours | Other | Times faster |\n|---|---|---|---|")
    with threadpool_limits(1):
        for name in args.parts or parts:
            for row in parts[name]():
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
