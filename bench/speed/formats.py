"""Loading a recording of 500 MB: `python -m bench.speed.formats [FORMAT...]`.

Ours is the whole of `reslink inspect`, which checks every value too. A peer's is its call, in a process that has
already imported it. Both end with the values, scaled and with their gaps. Ours are doubles, so a peer that keeps
singles is also timed until it has converted them.
"""

import datetime
import json
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import eeglabio.raw
import numpy as np
import pandas as pd
import pyedflib.highlevel
import pynwb
import scipy.io
import xarray
from numpy.typing import NDArray

from bench.harness import RESLINK, print_table, run
from bench.speed.comparison import short

BYTES, COLUMNS, RATE, REPEATS = 500_000_000, 64, 500, 3
NAMES = [f"n{column}" for column in range(COLUMNS)]
HEADER = [
    "format",
    "file, MB",
    "array, MB",
    "reslink, s",
    "MB",
    "two columns, s",
    "MB",
    "peer",
    "peer, s",
    "to doubles, s",
]
PEER = """
import sys, time, warnings, numpy, {}
warnings.simplefilter("ignore")
path, began = sys.argv[1], time.perf_counter()
values = {}
read = time.perf_counter()
numpy.asarray(values, float)
print(read - began, time.perf_counter() - began, max(values.shape))
"""


def noise(item_bytes: int) -> NDArray[np.float32]:
    rows = BYTES // (COLUMNS * item_bytes * RATE) * RATE
    return np.random.default_rng(0).standard_normal((rows, COLUMNS), np.float32)


def frame() -> pd.DataFrame:
    values = noise(8).astype(float)
    return pd.DataFrame(values + 1e-9 * values[::-1], columns=NAMES)


def netcdf(kind: str, item_bytes: int, **encoding: object) -> Callable[[Path], object]:
    def write(path: Path) -> None:
        values = noise(item_bytes).astype(f"f{max(item_bytes, 4)}")
        axes = {"time": pd.date_range("1950", periods=len(values), freq="min"), "station": NAMES}
        array: Any = xarray.DataArray(values, axes, name="x")
        array.to_netcdf(path, format=kind, encoding={"x": encoding})

    return write


def nwb(path: Path) -> None:
    file = pynwb.NWBFile("noise", "bench", datetime.datetime.now(datetime.UTC))
    values = (1000 * noise(2)).astype("i2")
    file.add_acquisition(pynwb.TimeSeries(name="x", data=values, unit="V", rate=float(RATE), conversion=1e-6))
    with pynwb.NWBHDF5IO(path, "w") as output:
        output.write(file)


def edf(bits: int) -> Callable[[Path], object]:
    top = 2 ** (bits - 1)
    headers = pyedflib.highlevel.make_signal_headers(NAMES, "uV", RATE, -8, 8, -top, top - 1)
    return lambda path: pyedflib.highlevel.write_edf(
        str(path), (top / 8 * noise(bits // 8).T).astype("i4", order="C"), headers, digital=True
    )


def eeglab(path: Path, beside: bool = False) -> None:
    values = noise(4)
    eeglabio.raw.export_set(str(path), values[: RATE if beside else None].T, RATE, NAMES)
    if beside:
        values.tofile(path.with_suffix(".fdt"))
        fields = {name: value for name, value in scipy.io.loadmat(path).items() if not name.startswith("__")}
        scipy.io.savemat(path, fields | {"data": "series.fdt", "pnts": len(values)}, appendmat=False)


XARRAY = "xarray, netCDF4", "xarray.open_dataset(path).x.values"
MNE = "mne.io", "mne.io.read_raw_{}(path, preload=True, verbose='error')._data"
# The ending, the writer, and the peer's imports and call.
FORMATS: dict[str, tuple[str, Callable[[Path], object], str, str]] = {
    "netCDF-3, singles": ("nc", netcdf("NETCDF3_64BIT", 4), *XARRAY),
    "netCDF-3, doubles": ("nc", netcdf("NETCDF3_64BIT", 8), *XARRAY),
    "netCDF-4, singles": ("nc", netcdf("NETCDF4", 4), *XARRAY),
    "netCDF-4, doubles": ("nc", netcdf("NETCDF4", 8), *XARRAY),
    "netCDF-4, packed": ("nc", netcdf("NETCDF4", 2, dtype="i2", scale_factor=0.001, _FillValue=-32767), *XARRAY),
    "netCDF-4, deflated": ("nc", netcdf("NETCDF4", 4, zlib=True, complevel=1, chunksizes=(8192, 16)), *XARRAY),
    "NWB": ("nwb", nwb, "pynwb", "pynwb.NWBHDF5IO(path).read().acquisition['x'].get_data_in_units()"),
    "EDF": ("edf", edf(16), MNE[0], MNE[1].format("edf")),
    "BDF": ("bdf", edf(24), MNE[0], MNE[1].format("bdf")),
    "EEGLAB": ("set", eeglab, MNE[0], MNE[1].format("eeglab")),
    "EEGLAB, with fdt": ("set", lambda path: eeglab(path, True), MNE[0], MNE[1].format("eeglab")),
    "Parquet": (
        "parquet",
        lambda path: frame().to_parquet(path),
        "pandas, pyarrow.dataset",
        "pandas.read_parquet(path)",
    ),
    "Arrow": ("feather", lambda path: frame().to_feather(path), "pandas, pyarrow.feather", "pandas.read_feather(path)"),
}


def rows(names: list[str]) -> Iterator[list[object]]:
    for name in names:
        ending, write, imports, call = FORMATS[name]
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            write(path := Path(folder, f"series.{ending}"))
            os.sync()
            size = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
            ours = run(RESLINK, "inspect", "--json", path, repeats=REPEATS)
            found = json.loads(ours.output)["series"]
            some = run(RESLINK, "inspect", path, "--select", ",".join(found["names"][3:5]), repeats=REPEATS)
            calls = [run(sys.executable, "-c", PEER.format(imports, call), path) for _ in range(REPEATS)]
        if (found["rows"], len(found["names"])) != (int(calls[0].output.split()[2]), COLUMNS):
            raise RuntimeError("the two readers found different shapes")
        theirs = [min(float(one.output.split()[at]) for one in calls) for at in (0, 1)]
        figures = [size, found["rows"] * COLUMNS * 8e-6, ours.seconds, ours.megabytes, some.seconds, some.megabytes]
        yield [name, *map(short, figures), call.partition(".")[0], *map(short, theirs)]


if __name__ == "__main__":
    print_table(HEADER, rows(sys.argv[1:] or list(FORMATS)))
