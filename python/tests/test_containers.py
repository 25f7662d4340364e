"""What is in memory is read by the rules of a file."""

import numpy as np
import pandas
import polars
import pyarrow
import pytest
from numpy.testing import assert_array_equal

import reslink

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def frame(values):
    return pandas.DataFrame(values, columns=["a", "b", "c"])


def outline(found):
    return found.names, found.trial_starts, found.jumps, found.interval


def test_tables_of_every_library_agree_with_their_file(frame, tmp_path):
    frame = frame.assign(
        b=frame.b.mask(frame.b > 2), c=frame.c.mask(frame.c > 2, -999), subject=np.repeat(["ann", "bo"], 300)
    )
    frame["date"] = pandas.bdate_range("2020", periods=600)
    frame.to_csv(tmp_path / "frame.csv", index=False)
    wanted = reslink.read(tmp_path / "frame.csv")
    assert outline(wanted) == (["a", "b", "c"], [0, 300], [], 86400) and np.isnan(wanted.values[:, 2]).any()
    dated = [
        frame.set_index("date"),
        frame.astype({"date": str, "subject": "category"}),
        frame.set_index(["subject", "date"]),
    ]
    for table in [
        frame,
        dict(frame),
        polars.from_pandas(frame),
        pyarrow.table(frame),
        frame.to_records(index=False),
        *dated,
    ]:
        found = reslink.read(table)
        assert outline(found) == outline(wanted)
        assert_array_equal(found.values, wanted.values)


def test_trials_may_be_short_and_lack_a_variable(values):
    trials = list(values.reshape(10, 6, 30).copy())
    trials[3][:, 7] = np.nan
    with pytest.warns(reslink.ReslinkWarning, match="trial 1, trial 2.*transpose"):
        assert_array_equal(reslink.read(trials).values, np.vstack(trials))


def test_index_levels_are_trials_and_times(frame):
    trials = [frame[:200], frame[200:].reset_index(drop=True)]
    for keys in (None, [1, 2], ["x", "y"], [("m", 1), ("m", 2)]):
        assert outline(reslink.read(pandas.concat(trials, keys=keys))) == (["a", "b", "c"], [0, 200], [], None)


def test_periods_keep_their_gaps_and_a_year_joins_its_quarter(frame):
    periods = pandas.period_range("1850", periods=601, freq="Q").delete(100)
    parts = frame.assign(year=periods.year, quarter=periods.quarter)
    for table in [frame.set_index(periods), frame.assign(when=periods), parts, parts[::-1]]:
        found = reslink.read(table)
        assert outline(found)[:3] == (["a", "b", "c"], [0], [100])
        assert_array_equal(found.values, frame)


def test_frames_with_other_columns_are_joined_by_their_time(frame):
    frame.index = pandas.date_range("2020", periods=600)
    found = reslink.read([frame[["a", "b"]][:500], frame[["c"]][50:]])
    assert np.isnan(found.values).sum(0).tolist() == [100, 100, 50]
    assert_array_equal(found.values[50:500], frame[50:500])


def test_truths_and_link_tables_mean_what_their_files_do(tmp_path):
    links = pandas.DataFrame({"source": list("aabbcc"), "target": list("bcacab"), "score": [6, 5, 4, 3, 2, 1.0]})
    links["significant"] = [True, np.nan, np.nan, False, False, False]
    truth = pandas.DataFrame({"source": ["a", "c"], "target": ["b", "b"], "weight": [1, 0]})
    links.to_csv(tmp_path / "links.csv")
    truth.to_csv(tmp_path / "truth.csv")
    wanted = reslink.evaluate(tmp_path / "links.csv", tmp_path / "truth.csv")
    assert (wanted["auroc"], wanted["true_links"], wanted["confusion"]["false_positives"]) == (1, 1, 0)
    assert reslink.evaluate(links, truth) == wanted == reslink.evaluate(links, polars.from_pandas(truth))


def test_infer_says_what_it_read_and_takes_forbidden_pairs(frame, capsys):
    result = reslink.infer(
        frame.assign(b=frame.b + np.roll(frame.a, 2)), interval="250Hz", lags="4..12ms", forbid=[("*", "a")]
    )
    assert "Read 3 nodes (a, b, c) and 600 rows in 1 trial, 4 ms apart" in capsys.readouterr().err
    links = result.to_pandas()
    assert links.loc[0, ["source", "target", "lag", "lag_time"]].tolist() == ["a", "b", 2, 8]
    assert links[links.note == "forbidden"].target.tolist() == ["a", "a"]


def test_frames_with_different_columns_are_subjects_and_their_labels_are_conditions():
    rng, frames = np.random.default_rng(1), []
    for subject in range(8):
        x, y, own = rng.normal(size=(3, 600))
        y[301:] += x[300:-1]
        state = pandas.Categorical(["off"] * 300 + ["on"] * 300)
        frames.append(pandas.DataFrame({"x": x, "y": y, f"own{subject % 2}": own, "state": state}))
    result = reslink.infer(frames, subjects=True, by="state", contrast=["on", "off"], spectrum=True, progress=False)
    for table in ("links", "contrast"):
        assert result.to_pandas(table).query("significant == True")[["source", "target"]].values.tolist() == [
            ["x", "y"]
        ]
    assert result.nodes == ["x", "y", "own0", "own1"]
    assert set(result.tables["subject_spectrum"]["subject"]) == {str(number) for number in range(1, 9)}
