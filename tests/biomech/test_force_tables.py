import numpy as np
import pytest
from numpy.testing import assert_array_equal

from manikin.biomech.force_columns import channels_of
from manikin.core.errors import InputError
from manikin.core.recording import Table
from manikin.workflows.analysis.force_file import ForceFile


def table(stems):
    """Each triple holds its own number."""
    names = tuple(stem.replace("?", axis) for stem in stems.split() for axis in "xyz")
    return Table(names, np.arange(4.0), np.tile(np.arange(len(names)) // 3 * 1.0, (4, 1)))


@pytest.mark.parametrize(
    ("stems", "groups"),
    [
        (
            "ground_force_v? ground_force_p? 1_ground_force_v? "
            "1_ground_force_p? ground_torque_? 1_ground_torque_?",
            [[0, 1, 4], [2, 3, 5]],
        ),
        (
            "ground_force_v? ground_force_p? ground_force_v? ground_force_p? "
            "ground_torque_? ground_torque_?",
            [[0, 1, 4], [2, 3, 5]],
        ),
        (
            "R_ground_force_v? L_ground_force_v? L_ground_force_p? "
            "R_ground_force_p? L_ground_torque_? R_ground_torque_?",
            [[0, 3, 5], [1, 2, 4]],
        ),
        (
            "ground_force1_v? ground_force1_p? ground_torque1_? "
            "ground_force2_v? ground_force2_p? ground_torque2_?",
            [[0, 1, 2], [3, 4, 5]],
        ),
        ("ground_force_1_v? ground_force_1_p? ground_moment_1_m?", [[0, 1, 2]]),
        ("f1_? p1_? m1_? f2_? p2_? m2_?", [[0, 1, 2], [3, 4, 5]]),
        ("FP1.For? FP1.Mom? FP1.Cop? FP2.For? FP2.Mom? FP2.Cop?", [[0, 2, 1], [3, 5, 4]]),
        ("F?1(N) COP?1(mm) T?1(Nmm) F?2(N) COP?2(mm) T?2(Nmm)", [[0, 1, 2], [3, 4, 5]]),
    ],
)
def test_force_columns_are_grouped_whatever_their_prefixes(stems, groups):
    channels = channels_of(table(stems))

    found = [channels.forces[0, :, 0], channels.points[0, :, 1], channels.torques[0, :, 2]]
    assert_array_equal(np.transpose(found), groups)


@pytest.mark.parametrize("units", ["", "s,N,N,N,m,m,Nm\n"])
def test_a_plates_export_may_have_a_row_of_units_and_only_level_centres(units, tmp_path):
    rows = "".join(f"{k / 100},1,700,3,0.1,0.2,1.5\n" for k in range(3))
    (tmp_path / "plate.csv").write_text("Time,Fx,Fy,Fz,COPx,COPz,Ty\n" + units + rows)

    channels = ForceFile.read(tmp_path / "plate.csv").content

    found = channels.forces[2, 0], channels.points[2, 0], channels.torques[2, 0]
    assert_array_equal(found, [[1, 700, 3], [0.1, 0, 0.2], [0, 1.5, 0]])


@pytest.mark.parametrize(
    ("stems", "cause"),
    [("pelvis_t? com_?", "no three columns"), ("ground_force_v?", "centre of pressure")],
)
def test_a_table_without_whole_reactions_is_refused(stems, cause):
    with pytest.raises(InputError, match=cause):
        channels_of(table(stems))
