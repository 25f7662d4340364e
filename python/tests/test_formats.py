"""Each format against its reference reader, on files that the same library wrote."""

import datetime

import h5py
import mne
import netCDF4
import numpy as np
import pandas
import polars
import pyarrow.feather
import pyarrow.parquet
import pyedflib
import pynwb
import pytest
import scipy.io
import xarray
from numpy.testing import assert_allclose, assert_array_equal

import reslink

pytestmark = pytest.mark.filterwarnings("ignore")
NAMES = ["a", "b", "c"]
DAY = 86400
mne.set_log_level("error")


def check(found, values, names=NAMES, interval=None, starts=(0,), jumps=(), tolerance=0):
    assert (found.names, found.trial_starts, found.jumps) == (list(names), list(starts), list(jumps))
    assert found.interval == (interval and pytest.approx(interval, rel=1e-4))
    assert_allclose(found.values, values, rtol=tolerance, atol=tolerance * np.nanmax(np.abs(values)))


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"])
@pytest.mark.parametrize("length", [600, None])
def test_netcdf_follows_the_cf_conventions(kind, length, values, tmp_path):
    with netCDF4.Dataset(path := tmp_path / "cf.nc", "w", format=kind) as file:
        file.createDimension("time", length)
        file.createDimension("ends", 2)
        time = file.createVariable("time", "i4", ["time"])
        time.setncatts({"units": "hours since 1900-01-01 00:00:0.0", "bounds": "edges"})
        time[:] = 6 * np.delete(np.arange(601), 300)
        file.createVariable("edges", "f8", ["time", "ends"])[:] = values[:, :2]
        settings = {
            "filled": ("f8", -5.0, {}),
            "packed": ("i2", -32767, {"scale_factor": 0.001, "add_offset": 1.5}),
            "coded": ("f4", None, {"missing_value": np.float32(7.1)}),
            "default": ("i2", None, {"scale_factor": 0.01}),
            "bounded": ("f4", None, {"valid_range": np.float32([-2, 2])}),
            "unsigned": ("i1", -1, {"_Unsigned": "true", "scale_factor": 0.04, "add_offset": -5.0}),
        }
        for at, (name, (dtype, fill, attributes)) in enumerate(settings.items()):
            variable = file.createVariable(name, dtype, ["time"], fill_value=fill)
            variable.setncatts(attributes)
            variable[:] = np.ma.masked_array(values[:, at % 3], np.arange(600) % 50 == at)
    with netCDF4.Dataset(path) as file:
        wanted = np.column_stack([file[name][:].astype(float).filled(np.nan) for name in settings])
    found = reslink.read(path, select=list(settings))
    check(found, wanted, settings, DAY / 4, jumps=[300], tolerance=1e-7)
    assert np.isnan(wanted).sum(0).min() == 12 and sorted(reslink.read(path).names) == sorted(settings)


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF4", None])
def test_named_axes_give_stations_grids_and_trials(kind, values, tmp_path):
    def read(data, **options):
        if kind:
            data.to_netcdf(tmp_path / "axes.nc", format=kind)
        return reslink.read(tmp_path / "axes.nc" if kind else data, **options)

    months = pandas.date_range("1950", periods=600, freq="MS")
    flow = xarray.DataArray(values.T, {"station": NAMES, "time": months}, name="flow")
    check(read(flow), values, interval=2629700)
    both = xarray.Dataset(
        {"flow": flow, "level": -flow, "rain": ("time", values[::-1, 0]), "area": ("station", [1, 2, 3])}
    )
    with pytest.raises(reslink.InputError, match="--variable"):
        read(both)
    assert read(both, variable="level", covariates="rain").names == [*NAMES, "rain"]
    assert_array_equal(read(both, variable="flow,level", select="level_b,flow_a").values, values[:, [1, 0]] * [-1, 1])

    grid = xarray.DataArray(
        values.reshape(300, 2, 3), {"lat": [-2.5, 10], "lon": [0, 5, 10]}, ["time", "lat", "lon"], "tas"
    )
    check(read(grid, select="lat10_*"), grid[:, 1].values, ["lat10_lon0", "lat10_lon5", "lat10_lon10"])
    epochs = xarray.DataArray(values.reshape(4, 150, 3), dims=["trial", "time", "channel"], name="eeg")
    check(read(epochs.transpose("channel", "trial", "time")), values, "012", starts=[0, 150, 300, 450])
    check(read(flow.assign_coords(run=("time", np.arange(600) // 400))), values, interval=2629700, starts=[0, 400])
    model = flow.assign_coords(time=xarray.date_range("0001", periods=600, calendar="360_day", use_cftime=True))
    check(read(model), values, interval=DAY)


def test_hdf5_in_its_newer_and_rarer_forms(values, tmp_path):
    with h5py.File(path := tmp_path / "forms.h5", "w", libver="latest") as file:
        file.create_dataset("gzip", data=values, chunks=(70, 2), maxshape=(None, 3), compression="gzip", shuffle=True)
        file.create_dataset("lzf", data=values.round(1), compression="lzf")
        file["half"], file["big"] = values.astype("f2"), (values * 1000).astype(">i2")
        file.create_dataset("partly", (600, 3), "f8", chunks=(20, 3), fillvalue=np.nan)[:400] = values[:400]
        layout = h5py.VirtualLayout((600, 3), "f8")
        layout[:] = h5py.VirtualSource(file["gzip"])
        file.create_virtual_dataset("virtual", layout)
        wanted = {name: file[name][:].astype(float) for name in file}
        file.create_dataset("notes", (3,), h5py.string_dtype())
        file["phases"], file["lost"], file["far"] = (
            values * 1j,
            h5py.SoftLink("/none"),
            h5py.ExternalLink("none.h5", "/"),
        )
    for name, array in wanted.items():
        check(reslink.read(path, variable=name), array, "012")


@pytest.mark.parametrize(
    "style", [{}, {"complib": "blosc", "complevel": 5}, {"format": "table"}, {"format": "table", "data_columns": True}]
)
def test_pandas_hdf5_keeps_every_column_the_trials_and_the_gaps(style, values, tmp_path):
    times = pandas.date_range("2020", periods=601, freq="h", name="when").delete(100)
    frame = pandas.DataFrame({"a": values[:, 0], "count": (values[:, 1] * 9).astype(int), "Δ b": values[:, 2]}, times)
    frame = frame.assign(on=values[:, 0] > 0, trial=np.arange(600) // 300)
    frame.to_hdf(path := tmp_path / "frame.h5", key="df", **style)
    wanted = pandas.read_hdf(path).drop(columns="trial")
    check(reslink.read(path, select=list(wanted)), wanted.to_numpy(float), wanted, 3600, [0, 300], [100])
    assert sorted(reslink.read(path).names) == sorted(wanted)


def test_pandas_hdf5_with_levels_or_pickled_text(values, tmp_path):
    frame = pandas.DataFrame(values, columns=NAMES)
    pandas.concat([frame[:300], frame[300:]], keys=["left", "right"]).to_hdf(path := tmp_path / "frame.h5", key="df")
    check(reslink.read(path), values, starts=[0, 300])
    frame.assign(trial=["x"] * 300 + ["y"] * 300).to_hdf(path, key="df")
    with pytest.raises(reslink.InputError, match="trial.*pickled"):
        reslink.read(path)
    check(reslink.read(path, trial_column="none"), values)


def test_numpy_records_keep_their_times_and_names(values, tmp_path):
    for unit, step in [("s", 1), ("D", DAY), ("10ms", 0.01)]:
        times = np.delete(np.arange(601), 100).astype(f"M8[{unit}]")
        np.save(path := tmp_path / "records.npy", np.rec.fromarrays([times, *values.T], names=["when", "µV", "é", "c"]))
        check(reslink.read(path), values, ["µV", "é", "c"], step, jumps=[100])


WRITERS = {
    **{
        f"Parquet, {codec}": lambda table, path, codec=codec: pyarrow.parquet.write_table(
            table, path, 250, compression=codec
        )
        for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]
    },
    **{
        f"Feather, {codec}": lambda table, path, codec=codec: pyarrow.feather.write_feather(
            table, path, codec, chunksize=250
        )
        for codec in ["uncompressed", "lz4", "zstd"]
    },
    "polars Parquet": lambda table, path: polars.from_arrow(table).write_parquet(path),
    "polars IPC": lambda table, path: polars.from_arrow(table).write_ipc(path),
    "polars stream": lambda table, path: polars.from_arrow(table).write_ipc_stream(path),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_parquet_and_arrow_in_every_type(writer, values, tmp_path):
    holed = pyarrow.array((values[:, 0] * 100).astype("i2"), mask=np.arange(600) % 7 == 0)
    numbers = {"double": values[:, 0], "single": values[:, 1].astype("f4"), "holed": holed, "flag": values[:, 2] > 0}
    numbers["decimal"] = pyarrow.array(values[:, 2].round(3)).cast(pyarrow.decimal128(9, 3))
    others = {
        "day": pyarrow.array(np.delete(np.arange(601, dtype="i4"), 100)).cast(pyarrow.date32()),
        "subject": pyarrow.array(["left"] * 300 + ["right"] * 300).dictionary_encode(),
        "note": ["text"] * 600,
        "list": [[1, 2]] * 600,
    }
    table = pyarrow.table(others | numbers)
    WRITERS[writer](table, path := tmp_path / "table")
    wanted = table.select(list(numbers)).to_pandas().astype(float).to_numpy()
    check(reslink.read(path), wanted, numbers, DAY, [0, 300], [100], 1e-15)
    check(reslink.read(path, select="holed,double"), wanted[:, [2, 0]], ["holed", "double"], DAY, [0, 300], [100])
    with pytest.raises(reslink.InputError, match="list.*List"):
        reslink.read(path, select="double,list")


def test_parquet_keeps_the_index_of_a_frame(values, tmp_path):
    frame = pandas.DataFrame(values, pandas.date_range("2020", periods=600, freq="min", tz="Europe/Berlin"), NAMES)
    pandas.concat([frame[:200], frame[200:]], keys=[7, 9]).to_parquet(path := tmp_path / "frame.parquet")
    check(reslink.read(path), values, interval=60, starts=[0, 200])
    frame.reset_index(drop=True).T.rename(columns=str).to_parquet(path)
    check(reslink.read(path, transpose=True), values)
    frame.rename_axis("at").reset_index().melt("at").to_parquet(path)
    check(reslink.read(path, long="at,variable,value"), values, interval=60)


@pytest.mark.parametrize("kind", [pyedflib.FILETYPE_EDF, pyedflib.FILETYPE_EDFPLUS, pyedflib.FILETYPE_BDFPLUS])
def test_edf_and_bdf_give_physical_values_at_one_rate(kind, values, tmp_path):
    top = 2**23 if kind == pyedflib.FILETYPE_BDFPLUS else 2**15
    signals = {
        "a": values[:, 0],
        "slow": values[::10, 0],
        "b": values[:, 1],
        "Status": values[:, 0] * 0,
        "c": values[:, 2],
    }
    headers = [
        pyedflib.highlevel.make_signal_header(name, "uV", len(signal) / 6, -5 - at, 6, -top, top - 1)
        for at, (name, signal) in enumerate(signals.items())
    ]
    pyedflib.highlevel.write_edf(
        path := str(tmp_path / "signals"), [one.copy() for one in signals.values()], headers, file_type=kind
    )
    wanted = pyedflib.highlevel.read_edf(path)[0]
    with pytest.warns(reslink.ReslinkWarning, match="slow.*10 Hz"):
        check(reslink.read(path), np.column_stack(wanted[::2]), interval=0.01, tolerance=1e-12)
    check(reslink.read(path, select="slow"), wanted[1][:, None], ["slow"], 0.1, tolerance=1e-12)
    with pytest.raises(reslink.InputError, match="slow.*10 Hz"):
        reslink.read(path, select="a,slow")


def test_a_discontinuous_edf_has_seams(values, tmp_path):
    headers = pyedflib.highlevel.make_signal_headers(NAMES, sample_frequency=100, physical_min=-6, physical_max=6)
    pyedflib.highlevel.write_edf(str(path := tmp_path / "paused.edf"), values.T.copy(), headers)
    path.write_bytes(
        path.read_bytes().replace(b"EDF+C", b"EDF+D").replace(b"+4\x14", b"+8\x14").replace(b"+5\x14", b"+9\x14")
    )
    assert reslink.read(path).jumps == [400]


@pytest.fixture
def raw(values):
    info = mne.create_info([*NAMES, "bad", "trigger"], 100, ["eeg"] * 4 + ["stim"])
    return mne.io.RawArray(np.vstack([values.T, values.T[:2]]) * 1e-6, info)


def test_eeglab_sets_inline_split_and_in_epochs(raw, tmp_path):
    raw.pick(NAMES).set_annotations(mne.Annotations([2.495], [0], ["boundary"])).export(path := tmp_path / "raw.set")
    wanted = mne.io.read_raw_eeglab(path).get_data().T * 1e6
    check(reslink.read(path), wanted, interval=0.01, jumps=[250], tolerance=1e-12)

    fields = {name: value for name, value in scipy.io.loadmat(path).items() if not name.startswith("__")}
    fields["data"].T.astype("<f4").tofile(tmp_path / "split.fdt")
    scipy.io.savemat(split := tmp_path / "split.set", {"EEG": fields | {"data": "split.fdt"}}, appendmat=False)
    check(
        reslink.read(split),
        mne.io.read_raw_eeglab(split).get_data().T * 1e6,
        interval=0.01,
        jumps=[250],
        tolerance=1e-12,
    )
    (tmp_path / "split.fdt").unlink()
    with pytest.raises(reslink.InputError, match="split.fdt"):
        reslink.read(split)

    mne.make_fixed_length_epochs(raw, 2, preload=True).export(path := tmp_path / "epochs.set")
    wanted = np.hstack(mne.io.read_epochs_eeglab(path).get_data()).T * 1e6
    check(reslink.read(path), wanted, interval=0.01, starts=[0, 200, 400], jumps=[250], tolerance=1e-12)


def test_mne_gives_its_good_data_channels(raw, values):
    raw.info["bads"] = ["bad"]
    check(reslink.read(raw), values * 1e-6, interval=0.01)
    assert reslink.read(raw, select="a,trigger").names == ["a", "trigger"]
    check(reslink.read(mne.make_fixed_length_epochs(raw, 2)), values * 1e-6, interval=0.01, starts=[0, 200, 400])
    joined = reslink.read(mne.concatenate_raws([raw.copy(), raw.copy()]))
    assert joined.jumps == [600] and joined.interval == pytest.approx(0.01)
    marked = reslink.read(raw.set_annotations(mne.Annotations([1], [0.5], ["BAD blink"])))
    assert_array_equal(np.flatnonzero(np.isnan(marked.values[:, 0])), np.arange(100, 150))


def session():
    return pynwb.NWBFile("a test", "test", datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))


def saved(file, path):
    with pynwb.NWBHDF5IO(path, "w") as output:
        output.write(file)
    return pynwb.NWBHDF5IO(path).read()


def test_nwb_electrical_series_within_trials(values, tmp_path):
    file = session()
    group = file.create_electrode_group("shank", "one", "CA1", file.create_device("probe"))
    for number in range(10, 15):
        file.add_electrode(group=group, location="CA1", id=number)
    series = pynwb.ecephys.ElectricalSeries(
        "lfp",
        (values * 1000).astype("i2"),
        file.create_electrode_table_region([4, 0, 2], "some"),
        channel_conversion=[1.0, 2.0, 0.5],
        conversion=0.25,
        offset=3.0,
        starting_time=2.0,
        rate=100.0,
    )
    file.add_acquisition(series)
    for start in (2.3, 5.0):
        file.add_trial(start, start + 1.5)
    wanted, names = saved(file, path := tmp_path / "lfp.nwb").acquisition["lfp"].get_data_in_units(), ["14", "10", "12"]
    check(reslink.read(path, trial_column="none"), wanted, names, 0.01)
    check(reslink.read(path), wanted[np.r_[30:180, 300:450]], names, 0.01, [0, 150])


def test_nwb_optical_series_with_linked_timestamps(values, tmp_path):
    file, ophys = session(), pynwb.ophys
    plane = file.create_imaging_plane(
        name="plane",
        optical_channel=ophys.OpticalChannel("green", "one", 500.0),
        description="one",
        device=file.create_device("scope"),
        excitation_lambda=900.0,
        indicator="GCaMP",
        location="V1",
    )
    module, segmentation, traces = (
        file.create_processing_module("ophys", "traces"),
        ophys.ImageSegmentation(),
        ophys.Fluorescence(),
    )
    module.add([segmentation, traces])
    cells = segmentation.create_plane_segmentation(description="cells", imaging_plane=plane, name="cells")
    for number in (5, 7, 9):
        cells.add_roi(image_mask=np.ones((4, 4)), id=number)
    rois, times = cells.create_roi_table_region("all", [0, 1, 2]), np.delete(np.arange(601), 100) / 30
    first = traces.create_roi_response_series(name="raw", data=values, rois=rois, unit="a.u.", timestamps=times)
    traces.create_roi_response_series(name="dff", data=2 * values, rois=rois, unit="a.u.", timestamps=first)
    wanted = saved(file, path := tmp_path / "ophys.nwb").processing["ophys"]["Fluorescence"]["dff"].get_data_in_units()
    with pytest.raises(reslink.InputError, match="several series.*--variable"):
        reslink.read(path)
    for name in ["dff", "dff/data"]:
        check(reslink.read(path, variable=name), wanted, "579", 1 / 30, jumps=[100])


def test_nwb_units_are_counted_in_bins(tmp_path):
    file, rng = session(), np.random.default_rng(0)
    for number, end in [(3, 10.0), (8, 6.0)]:
        file.add_unit(spike_times=np.sort(rng.uniform(0, end, 500)), obs_intervals=[[0.0, end]], id=number)
    units = saved(file, path := tmp_path / "units.nwb").units
    wanted = np.column_stack([np.histogram(units["spike_times"][at], 100, (0, 10))[0] for at in (0, 1)]).astype(float)
    wanted[60:, 1] = np.nan
    check(reslink.read(path, bin="100ms"), wanted, "38", 0.1)
    with pytest.raises(reslink.InputError, match="--bin"):
        reslink.read(path)


def test_formats_that_are_not_read_are_named(raw, tmp_path):
    raw.save(tmp_path / "some_raw.fif")
    pandas.DataFrame({"a": [1]}).to_pickle(tmp_path / "frame.pkl")
    pandas.DataFrame({"a": [1]}).to_stata(tmp_path / "frame.dta", version=118)
    for name, words in {"some_raw.fif": "FIF.*MNE", "frame.pkl": "pickle", "frame.dta": "Stata.*CSV"}.items():
        with pytest.raises(reslink.InputError, match=words):
            reslink.read(tmp_path / name)
