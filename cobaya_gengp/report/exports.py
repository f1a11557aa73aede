"""Samples and curves, for work outside the report."""

import io
from collections.abc import Mapping
from zipfile import ZipFile, ZipInfo

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.report.bands import Bands
from cobaya_gengp.report.derived import draw_derived
from cobaya_gengp.report.formats import csv_text
from cobaya_gengp.report.summary import quoted_parameters
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.queries import Omegam
from cobaya_gengp.results.scale import PLAIN


def getdist_files(result: Posterior) -> dict[str, str]:
    """What `getdist.loadMCSamples(".../samples")` reads. The likelihood column is zero."""
    samples, names = result.samples, quoted_parameters(result)
    columns = [samples.weights / samples.weights.max(), 0 * samples.weights]
    table = np.column_stack([*columns, *(samples.columns[name] for name in names)])
    table = table[samples.weights > 0]
    header = " ".join(["# weight", "minuslogpost", *names])
    # One call formats all the rows, in half the time that numpy.savetxt takes.
    rows = (" ".join(["%.8g"] * table.shape[1]) + "\n") * len(table) % tuple(table.ravel().tolist())
    ranges = {name: samples.ranges[name] for name in names if name in samples.ranges}
    return {
        "samples.txt": f"{header}\n{rows}",
        "samples.paramnames": "".join(
            f"{name}{'' if name in samples.fitted else '*'}\t{samples.latex[name]}\n"
            for name in names
        ),
        "samples.ranges": "".join(f"{name} {a:.8g} {b:.8g}\n" for name, (a, b) in ranges.items()),
        "samples.properties.ini": "sampler = uncorrelated\nburn_removed = T\n",
    }


def npz_file(arrays: Mapping[str, Array]) -> bytes:
    """What `numpy.load` reads. It holds no date, so the same arrays give equal bytes."""
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, array in arrays.items():
            with archive.open(ZipInfo(f"{name}.npy"), "w") as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)
    return content.getvalue()


def draw_files(
    result: Posterior, bands: Bands, n: int, omegam: Omegam, seed: int
) -> dict[str, str]:
    """One table for each quantity: a row for each redshift, a column for each curve."""
    scale, z = bands.scale, bands.z
    drawn = {scale.key: result.draws(scale.quantity, z, n, seed, rdrag_power=scale.rdrag_power)}
    if result.model.is_cosmological:
        drawn |= draw_derived(result, z, n, omegam, seed, [])
    header = ["x" if scale == PLAIN else "z", *(f"draw_{i + 1}" for i in range(n))]
    return {
        f"draws_{name}.csv": csv_text(header, np.vstack([z, curves]).T.tolist())
        for name, curves in drawn.items()
    }
