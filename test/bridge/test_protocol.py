import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import psutil
import pytest
from scipy.spatial.transform import Rotation

from vil3drel.bridge import axes, peer, sensors, wire
from vil3drel.bridge.communicator import PeerError
from vil3drel.bridge.host import Host
from vil3drel.bridge.mlagents import Observation
from vil3drel.core.errors import InputError, SetupError


def in_thread(world, port, **options):
    thread = threading.Thread(target=peer.play, args=(world, port), kwargs=options, daemon=True)
    thread.start()
    return thread


@pytest.mark.parametrize("png", [True, False])
@pytest.mark.parametrize("channels_first", [True, False])
def test_a_point_in_unity_lands_in_map_from_each_camera(markers, monkeypatch, channels_first, png):
    monkeypatch.setattr(wire, "encode_state", markers.in_unity_axes)
    with closing(Host()) as host:
        thread = in_thread(markers.Markers(), host.port, channels_first=channels_first, png=png)
        snapshot = host.reset(7, "only_gaze")
        assert host.step("¿Cuál?\tthe mug").sentence == "you said ¿Cuál?\tthe mug"
    thread.join(10)
    assert not thread.is_alive()
    assert (snapshot.seed, snapshot.setting) == (7, "only_gaze")
    for frame in snapshot.frames.values():
        assert markers.ball_centre(frame, 0) == pytest.approx((1.0, 0.3, 0.8), abs=0.002)  # left is +y
        assert markers.ball_centre(frame, 2) == pytest.approx((1.1, -0.25, 0.9), abs=0.002)
    assert snapshot.objects[0].box.center == pytest.approx((1.0, 0.3, 0.8))
    assert snapshot.frames["exo"].color[:, : markers.WIDTH // 2, 0].any()


def test_a_turned_box_keeps_its_corners():
    rotation, centre, size = Rotation.random(random_state=1), (1, 2, 3), np.array((0.1, 0.4, 0.9))
    box = axes.box_from_unity(centre, size, rotation.as_quat())
    signs = np.array(np.meshgrid(*[(-0.5, 0.5)] * 3)).reshape(3, -1).T
    expected = [(z, -x, y) for x, y, z in rotation.apply(signs * size) + centre]
    assert np.array(sorted(map(tuple, box.corners()))) == pytest.approx(np.array(sorted(expected)))
    assert axes.box_from_unity(*axes.box_to_unity(box)).corners() == pytest.approx(box.corners())


def test_depth_in_metres_and_depth_that_is_only_a_picture(markers):
    frame = markers.render(*markers.CAMERAS["exo"])
    others = [entry for view in markers.CAMERAS for entry in sensors.encode_frame(view, frame, False)]
    metres = Observation(name="top_depth", shape=(1, *frame.depth_m.shape), float_data={"data": frame.depth_m.ravel()})
    assert np.array_equal(sensors.decode_views([*others, metres])["top"][1], frame.depth_m)
    others[0].name = "exo_depth"
    with pytest.raises(InputError, match="exo_depth is a picture"):
        sensors.decode_views([*others, *sensors.encode_frame("ego", frame, False), others[0]])


@pytest.mark.parametrize(("fault", "cause"), [("die", "exited with status 9"), ("hang", "sent nothing for 2 s")])
def test_a_lost_peer_is_named_ended_and_replaced(markers, fault, cause):
    with closing(Host([sys.executable, markers.__file__, fault], timeout_s=2)) as host:
        host.reset(0)
        first = host.process
        with pytest.raises(PeerError, match=cause):
            host.step(), host.step()
        assert first.poll() is not None
        assert host.reset(5).seed == 5
        second = host.process
    assert second.poll() == 0


def test_wrong_sensors_are_named_and_the_next_peer_is_served(markers):
    with closing(Host()) as host:
        in_thread(markers.Markers("no-top"), host.port)
        with pytest.raises(PeerError, match=r"no sensor top_color, top_depth\. It has: ego_color"):
            host.reset(0)
        in_thread(markers.Markers(), host.port)
        assert host.reset(1).seed == 1


def test_an_editor_that_is_played_again_needs_to_greet_only_once(markers):
    with closing(Host(timeout_s=60)) as host:
        crashing = subprocess.Popen([sys.executable, markers.__file__, "die", str(host.port)])
        host.reset(0), host.step()
        threading.Thread(target=lambda: (crashing.wait(), peer.play(markers.Markers(), host.port)), daemon=True).start()
        with pytest.raises(PeerError, match="started again"):
            host.step()
        assert host.reset(2).seed == 2


def test_it_listens_on_loopback_only_and_shares_its_port_with_nobody():
    with closing(Host()) as host:
        addresses = {c.laddr.ip for c in psutil.Process().net_connections() if c.laddr.port == host.port}
        assert {address.removeprefix("::ffff:") for address in addresses} == {"127.0.0.1"}
        with pytest.raises(SetupError, match="already in use"):
            Host(port=host.port)


def test_the_stock_client_drives_the_peer(markers, monkeypatch):
    from grpc._server import _Server
    from mlagents_envs import __version__
    from mlagents_envs.environment import UnityEnvironment

    # Its own server would listen on every interface.
    listen = _Server.add_insecure_port

    def listen_on_loopback(server, _address):
        in_thread(markers.Markers(), listen(server, "127.0.0.1:0"))

    monkeypatch.setattr(_Server, "add_insecure_port", listen_on_loopback)
    monkeypatch.setattr(np, "bool", np.bool_, raising=False)  # absent from NumPy 1.26
    with closing(UnityEnvironment(base_port=0)) as environment:
        environment.reset(), environment.step()
        (behaviour,) = environment.behavior_specs
        assert [spec.name for spec in environment.behavior_specs[behaviour].observation_specs] == list(sensors.SENSORS)
        exo = environment.get_steps(behaviour)[0].obs[2][0]
    exo = exo if __version__.startswith("0.") else exo.transpose(1, 2, 0)
    assert np.array_equal(exo * 255, markers.render(*markers.CAMERAS["exo"]).color)
