import numpy as np
import pytest

from vil3drel.core.errors import InputError
from vil3drel.evaluation.aiming import evaluate_aiming
from vil3drel.grounding.aiming import POINTING, angular_error, fit_aiming, sight_axes


def test_error_is_to_the_right_and_up_as_the_person_sees_it():
    facing_north = sight_axes(np.array([0.0, 2.0, 0.0]))
    assert angular_error(facing_north, (np.sin(0.3), np.cos(0.3), 0)) == pytest.approx((0.3, 0))
    assert angular_error(facing_north, (0, 5 * np.cos(2.0), 5 * np.sin(2.0))) == pytest.approx((0, 2.0))


def test_the_likelihood_is_a_density_over_directions():
    count = 200_000
    z, turn = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - 5**0.5)
    sphere = np.stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z], axis=1)
    density = POINTING.likelihood(sight_axes(np.array([1.0, 1.0, -0.5])), sphere, blur=0.001)
    assert 4 * np.pi * density.mean() == pytest.approx(1, abs=0.02)


def test_fitting_sampled_aims_gives_back_the_model():
    rng = np.random.default_rng(0)
    targets = rng.uniform((-1, 1, -1.5), (1, 3, 1), (3000, 3))
    tips = np.array([0.6 * POINTING.sample((0, 0, 0), target, rng) for target in targets])
    fitted = fit_aiming(np.zeros_like(tips), tips, targets, steps=60)
    assert fitted.bias == pytest.approx(POINTING.bias, abs=0.005)
    assert np.array(fitted.spreads[:2]) == pytest.approx(np.array(POINTING.spreads[:2]), rel=0.15)


def test_real_poses_give_the_shipped_constants_and_beat_the_plain_ray(data_dir):
    report = evaluate_aiming(data_dir / "pointing_mocap.csv")
    assert report.left_out >= 0.76 > report.plain_ray
    for name, shipped in vars(POINTING).items():
        assert np.array(getattr(report.fitted, name)) == pytest.approx(np.array(shipped), abs=1e-3)


@pytest.mark.parametrize("text", ["a,b\n1,2\n", "pid\n1,2,3\n"])
def test_another_table_is_refused(tmp_path, text):
    (tmp_path / "poses.csv").write_text(text)
    with pytest.raises(InputError, match="not a table of pointing poses"):
        evaluate_aiming(tmp_path / "poses.csv")
