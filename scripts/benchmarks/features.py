"""Each feature through each interface: the command line, Python and Cobaya."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from cobaya.model import get_model

import cobaya_gengp as gengp
from benchmarks.timing import Rows, alone, best_times, command_time, duration, python_output, race

JOINT, W = "cc32 desi_dr2 union3", "desi_dr2 planck_early union3"
_STEPS = 50


def commands(old: Path | None) -> Rows:
    """Whole processes. Those that 0.1.0 has race against its checkout `old`, with its defaults."""
    for line in (
        f"fit {JOINT}",
        f"fit {JOINT} --mean zero",
        f"fit {JOINT} --kernel se --mean lcdm",
        f"fit {JOINT} --out out",
    ):
        ours = command_time(line, repeats=2)
        task = f"`gengp {line}`"
        yield (
            race(f"{task}; 0.1.0", ours, command_time(line, old))
            if old
            else (task, duration(ours), "", "")
        )
    with tempfile.TemporaryDirectory() as folder:
        for line in (
            f"fit {W} --curve w --out {folder}/w",
            f"report {folder}/w",
            f"fit {W} --theory cpl",
            f"compare {JOINT}",
            f"calibrate {JOINT} --mocks 1000",
            f"calibrate {W} --curve w --mocks 1000",
            f"mock {W} --out out",
        ):
            yield (
                f"`gengp {line.replace(f'{folder}/w', 'w')}`",
                duration(command_time(line)),
                "",
                "",
            )


def python() -> Rows:
    for curve, others in (("H", ["cc32", "desi_dr2"]), ("w", ["desi_dr2", "planck_early"])):
        sets = [
            gengp.load_data([*others, sample])
            for sample in ("pantheonplus", "des_dovekie", "union3")
        ]
        *large, small = best_times(3, *(partial(gengp.fit, data, curve=curve) for data in sets))
        for data, spent in zip(sets, large, strict=False):
            task = f"`fit` of {curve} with {data[-1].label}, once loaded; with Union3"
            yield task, duration(spent), duration(small), f"1/{spent / small:.1f}"
    z = np.linspace(0, 1.9, 1000)
    for data, name, curve in (("cc32", "H", "H"), (JOINT, "q", "H"), (W, "w", "w")):
        result = gengp.fit(data.split(), curve=curve)
        yield alone(f"`quantiles` of {name} at 1,000 z: {data}", partial(result.quantiles, name, z))


def cobaya() -> Rows:
    gp, tables = "cobaya_gengp.GP", {"cobaya_gengp.DESI": None, "cobaya_gengp.CMB": None}
    inputs = {
        "`GP`, three probes": {"likelihood": {gp: {"data": JOINT.split()}}},
        "`GP` on w": {"likelihood": {gp: {"data": W.split(), "curve": "w"}}},
        "`CPL` with radiation, `DESI` and `CMB`": {
            "theory": {"cobaya_gengp.CPL": {"radiation": True}},
            "likelihood": tables,
        },
        "`GPBackground` on w, `DESI` and `CMB`": {
            "theory": {"cobaya_gengp.GPBackground": {"curve": "w"}},
            "likelihood": {"cobaya_gengp.GPPrior": None, **tables},
        },
    }
    for task, info in inputs.items():
        model, rng = get_model(info | {"debug": 40}), np.random.default_rng(0)
        points = [
            model.prior.reference(random_state=rng, warn_if_no_ref=False) for _ in range(_STEPS)
        ]
        (spent,) = best_times(3, lambda m=model, p=points: [m.loglike(point) for point in p])
        yield f"One step in Cobaya: {task}", duration(spent / _STEPS), "", ""


def start_up() -> Rows:
    program = (
        "import time, cobaya.run, cobaya.samplers.mcmc; start = time.process_time();"
        "from cobaya_gengp import GP, GPBackground, CC, DESI, LCDM, WCDM, CPL, Pade, Nautilus;"
        "print(time.process_time() - start)"
    )
    imports = min(float(python_output(program)) for _ in range(3))
    yield "Importing our components, after Cobaya", duration(imports), "", ""
    yield "`gengp --help`", duration(command_time("--help", repeats=3)), "", ""
