import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from numpy.testing import assert_array_equal

from ariel_fast import Estimate, InputError, Spectrum
from ariel_fast.telescopes import write_spectrum

SPECTRUM = Spectrum(
    np.array([2.0, 1.0, 3.0]),
    np.array([0.02, 0.01, np.nan]),
    np.array([2e-4, 1e-4, np.nan]),
    bin_width=np.array([0.4, 0.2, 0.6]),
    parameters={"a_rs": Estimate(11.0, 0.1)},
    notes=("masked 1 µm\nto 2",),
)


def test_csv_keeps_every_channel_by_rising_wavelength(tmp_path):
    write_spectrum(SPECTRUM, tmp_path / "s.csv")
    table = pd.read_csv(tmp_path / "s.csv")
    assert list(table) == ["wavelength", "bin_width", "depth", "depth_err"]
    assert_array_equal(table, [[1, 0.2, 0.01, 1e-4], [2, 0.4, 0.02, 2e-4], [3, 0.6, *[np.nan] * 2]])


def test_ecsv_holds_units_and_notes(tmp_path):
    write_spectrum(SPECTRUM, tmp_path / "s.ecsv")
    table = Table.read(tmp_path / "s.ecsv")
    assert table["bin_width"].unit == "um" and table["depth"][0] == 0.01
    assert table.meta["notes"] == list(SPECTRUM.notes)
    assert table.meta["parameters"]["a_rs"] == {"value": 11, "sigma": 0.1}


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("TauREx", [1, 0.01, 1e-4, 0.2]),
        ("poseidon", [1, 0.1, 0.01, 1e-4]),
        ("petitRADTRANS", [1, 0.2, 0.01, 1e-4]),
    ],
)
def test_each_retrieval_code_gets_its_layout_and_no_nan(name, first, tmp_path):
    write_spectrum(SPECTRUM, tmp_path / "s.dat", name)
    comments = None if name == "poseidon" else "#"
    rows = np.loadtxt(tmp_path / "s.dat", comments=comments, encoding="ascii")
    assert_array_equal(rows, [first, 2 * np.array(first)])


def test_an_unknown_format_writes_nothing(tmp_path):
    with pytest.raises(InputError, match="taurex"):
        write_spectrum(SPECTRUM, tmp_path / "s.dat", "platon")
    assert not list(tmp_path.iterdir())
