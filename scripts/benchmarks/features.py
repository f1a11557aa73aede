"""Each feature through each interface: the command line, Python and Cobaya."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from cobaya.model import get_model

import cobaya_gengp as gengp
from benchmarks.timing import Rows, alone, best_times, command_time, duration, python_output, race
from cobaya_gengp.arrays import Array

JOINT, EARLY = "cc32 desi_dr2 union3", "desi_dr2 union3 planck_early"
WHOLE = "desi_dr2 union3 planck_act_lensing"
_STEPS = 50


def commands(old: Path | None) -> Rows:
    """Whole processes. Those that the checkout `old` has too race against it."""
    with tempfile.TemporaryDirectory() as folder:
        for line in (
            f"fit {JOINT}",
            f"fit {EARLY} --theory cpl",
            f"fit {WHOLE} --curve w --out w",
            "report w",
            f"compare {JOINT}",
            f"calibrate {EARLY} --curve w --mocks 1000",
        ):
            # Each version reports on the fit that it saved.
            ours, theirs = (
                line.removesuffix(" w") + f" {folder}/{name}" if line.endswith(" w") else line
                for name in ("ours", "theirs")
            )
            task, spent = f"`gengp {line}`", command_time(ours, repeats=2)
            if old:
                yield race(f"{task}; the last release", spent, command_time(theirs, old, 2))
            else:
                yield task, duration(spent), "", ""
    for line in (
        f"fit {WHOLE} --curve w",
        f"fit {WHOLE} --curve f_de",
        f"fit {WHOLE} --curve w --prior mnu=0,1",
        f"fit {WHOLE} --curve w --set union3:drift=gp",
        f"fit {WHOLE} --curve quintessence",
        f"fit {WHOLE} --theory exp_potential",
        "fit desi_dr2 union3 cmb_spa --curve w --prior tau=0.01,0.2",
        f"fit {WHOLE} --curve w --prior S8=0.789+-0.012",
        f"compare {WHOLE} --curve w --kernels matern --jackknife",
        f"mock {WHOLE} --out out",
    ):
        yield f"`gengp {line}`", duration(command_time(line)), "", ""


def python() -> Rows:
    bao, supernovae, cmb = gengp.load_data(WHOLE.split())
    fit = partial(gengp.fit, curve="w")
    others = {
        "Pantheon+": gengp.load_data("pantheonplus")[0],
        "a GP drift": {"name": "union3", "drift": "gp"},
    }
    for label, sample in others.items():
        tasks = (partial(fit, [bao, each, cmb]) for each in (sample, supernovae))
        spent, plain = best_times(2, *tasks)
        task = f"`fit` of w with {label}; with plain Union3"
        yield task, duration(spent), duration(plain), f"1/{spent / plain:.1f}"
    yield alone("`fit` of quintessence", partial(fit, [bao, supernovae, cmb], curve="quintessence"))
    for count in (100, 10_000):
        data = [bao, supernovae, cmb, _quasars(count)]
        yield alone(f"`fit` of w with {count:,} quasars and their scatter", partial(fit, data), 1)
    for count, kind, quantity, options in (
        (5000, "distance", "D_L", {}),
        (1000, "hubble", "H", {"curve": "w"}),
        (100, "distance", "D_dt", {}),
    ):
        tables = [_made_up(count, kind, quantity), supernovae]
        task = f"`fit` of {options.get('curve', 'H')} to Union3 and {count:,} values of {quantity}"
        yield alone(task, partial(gengp.fit, tables, **options), 1)
    yield alone("`fit` of f_de to `cc32` alone", partial(gengp.fit, "cc32", curve="f_de"), 1)
    z, result = np.linspace(0.01, 1.9, 1590), fit([bao, supernovae, cmb])
    for other in ("quintessence", "thawing"):
        yield alone(f"`against` {other}", partial(result.against, other), 1)
    yield alone("`quantiles` of w at 1,590 z", partial(result.quantiles, "w", z))
    yield alone("2,000 `draws` of mu at 1,590 z", partial(result.draws, "mu", z, 2000))


def _quasars(count: int) -> gengp.Dataset:
    """A mock of a `Measurement` with a slope, an offset and a scatter."""
    rng = np.random.default_rng(0)
    z, uv = rng.uniform(0.1, 5, count), rng.normal(0, 0.5, count)

    def flux(cosmo: Callable[..., Array], slope: Array, offset: Array) -> Array:
        return offset + slope * uv + 2 * (slope - 1) * np.log10(cosmo("D_L", z) / 1e4)

    priors = {"slope": [0, 1.5], "offset": [-40, -20]}
    blank = gengp.Measurement("q", z, 0 * z, 0.05, predict=flux, priors=priors, scatter=[0, 1])
    return gengp.mock(blank, parameters={"q_slope": 0.66, "q_offset": -31, "q_scatter": 0.23})[0]


def _made_up(count: int, kind: str, quantity: str) -> gengp.Dataset:
    """A noisy survey with errors of 7%."""
    z = np.sort(np.random.default_rng(0).uniform(0.1, 1.5, count))
    sources = {"z_source": z + 1} if quantity == "D_dt" else {}
    blank = gengp.Dataset.from_arrays(
        z, np.ones(count), 1.0, None, kind, "survey", quantity, check_values=False, **sources
    )
    (true,) = gengp.mock(blank, noise=False)
    errors = 0.07 * true.values
    values = np.random.default_rng(1).normal(true.values, errors)
    return gengp.Dataset.from_arrays(z, values, errors, None, kind, "survey", quantity, **sources)


def cobaya() -> Rows:
    gp = "cobaya_gengp.GP"
    tables = {"cobaya_gengp.DESI": None, "cobaya_gengp.CMB": {"data": "planck_act_lensing"}}
    drifting = ["desi_dr2", {"name": "union3", "drift": "gp"}, "planck_act_lensing"]
    inputs = {
        "`GP` on H, three probes": {"likelihood": {gp: {"data": JOINT.split()}}},
        "`GP` on w, the whole CMB": {"likelihood": {gp: {"data": WHOLE.split(), "curve": "w"}}},
        "the same with a GP drift": {"likelihood": {gp: {"data": drifting, "curve": "w"}}},
        "`CPL`, `DESI` and the whole `CMB`": {
            "theory": {"cobaya_gengp.CPL": {"radiation": True}},
            "likelihood": tables,
        },
        "`GPBackground` on w with those": {
            "theory": {"cobaya_gengp.GPBackground": {"curve": "w"}},
            "likelihood": {"cobaya_gengp.GPPrior": None, **tables},
        },
        "the same on quintessence": {
            "theory": {"cobaya_gengp.GPBackground": {"curve": "quintessence"}},
            "likelihood": {"cobaya_gengp.GPPrior": None, **tables},
        },
    }
    for label, theory in (("a formula", "jbp"), ("a potential", "exp_potential")):
        inputs[f"`DarkEnergy` with those, for {label}"] = {
            "theory": {"cobaya_gengp.DarkEnergy": {"theory": theory, "radiation": True}},
            "likelihood": tables,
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
