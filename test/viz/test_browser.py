"""`vil3drel view`, as a user runs it, in headless Chromium."""

import json
import shutil
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

import numpy as np
import psutil
import pytest

from vil3drel.core.box import Box
from vil3drel.core.frame import Cloud
from vil3drel.core.scene import Pose, Scene, SceneObject
from vil3drel.viz.browser import Browser
from vil3drel.viz.display import Display

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

HTML = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# The mean column of the canvas's pixels that have one colour, from 0 to 1; null where there is none.
FIND = """([r, g, b]) => {
    const {width, height} = view, {data} = view.getContext('2d').getImageData(0, 0, width, height);
    let sum = 0, count = 0;
    for (let i = 0; i < data.length; i += 4)
        if (data[i] == r && data[i + 1] == g && data[i + 2] == b) { sum += (i / 4) % width; count++; }
    return count ? sum / count / width : null;
}"""


@pytest.fixture(scope="module")
def chromium():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium: apt-get install chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(chromium):
    page, errors = chromium.new_page(bypass_csp=True), []  # text must stay text without the policy's help
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


@contextmanager
def viewer(*arguments):
    command = [sys.executable, "-m", "vil3drel", "view", *arguments, "--device", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def ask(page, sentence):
    page.fill("#sentence", sentence)
    page.press("#sentence", "Enter")


def column_of(page, rgb):
    return page.wait_for_function(FIND, arg=rgb).json_value()


@pytest.fixture
def table(tmp_path):
    things = [
        ("mug", -0.3, (200, 30, 30)),
        ("mug", 0.3, (240, 240, 240)),
        ("laptop", 0, (90, 90, 90)),
        (HTML, 0.6, None),
    ]
    objects = [
        {"id": i, "label": label, "center": [x, 1, 0.8], "size": [0.1, 0.1, 0.1], "mean_rgb": rgb}
        for i, (label, x, rgb) in enumerate(things)
    ]
    (tmp_path / "table.json").write_text(json.dumps({"objects": objects}))
    return tmp_path / "table.json"


def test_a_dialogue_in_the_page_and_html_stays_text(page, table):
    with viewer(str(table)) as url:
        page.goto(url)
        expect(page.locator("#summary")).to_contain_text("4 objects")
        ask(page, "the mug")
        expect(page.locator("#status")).to_have_text("ambiguous")
        ask(page, "the red one")
        expect(page.locator("#status")).to_have_text("ok")
        expect(page.locator("#candidates li.target")).to_contain_text("mug 0")
        expect(page.locator("#attended li").first).to_be_visible()
        assert column_of(page, [40, 255, 90]) < 0.5

        ask(page, f"the laptop {HTML}")
        expect(page.locator("#said")).to_contain_text(HTML)
        expect(page.locator("#candidates")).to_contain_text("<b>bold</b>")
        assert page.locator("img, b").count() == 0 and page.title() == "vil3drel"
        for sentence, cause in [(" ", "empty"), ("mug " * 2000, "characters")]:
            ask(page, sentence)
            expect(page.locator("#problem")).to_contain_text(cause)
    ask(page, "the mug")
    expect(page.locator("#problem")).to_contain_text("has stopped")


def test_the_live_graph_is_shown_and_asked(page, table):
    pytest.importorskip("rclpy")
    from vil3drel_msgs import msg

    from vil3drel.inputs.object_table import read_table
    from vil3drel.ros import convert
    from vil3drel.ros.client import connect
    from vil3drel.ros.plan import plan
    from vil3drel.ros.supervisor import Supervisor

    grounder = [node for node in plan(device="cpu") if node.name == "grounder"]
    grounder[0].parameters["max_age_s"] = 0
    with viewer("--live") as url:
        page.goto(url)
        expect(page.locator("#problem")).to_contain_text("nothing publishes /vil3drel/objects")
        with Supervisor(grounder) as nodes, connect(check=nodes.check) as client:
            objects = client.publisher(msg.Scene, "objects", latched=True)
            objects.publish(convert.scene_message(read_table(table)))
            client.wait(lambda: client.say("the laptop").target, "the grounder to have the scene")
            expect(page.locator("#summary")).to_contain_text("4 objects")
            ask(page, "the white mug")
            expect(page.locator("#candidates li.target")).to_contain_text("mug 1")
            client.say("the laptop")
            expect(page.locator("#candidates li.target")).to_contain_text("laptop 2")


def test_left_is_left_in_a_camera_frame_far_from_its_origin(page):
    far, display = np.array([1e4, 0, 1e4]), Display()
    item = SceneObject(1, Box(np.add(far, (0, 0.3, 1)), (0.05, 0.05, 0.05)))
    display.show_scene(Scene((item,), "camera", gravity=(0, 1, 0), observer=Pose(far)))
    colours = np.array([(255, 0, 0), (0, 0, 255)], np.uint8)
    display.show_reading(Cloud(far + np.array([(-0.2, 0.3, 1), (0.2, 0.3, 1)]), colours))
    with Browser(display, print) as browser:
        page.goto(browser.url)
        assert column_of(page, [255, 0, 0]) < 0.45 and column_of(page, [0, 0, 255]) > 0.55
        page.mouse.move(100, 300), page.mouse.down(), page.mouse.move(728, 300), page.mouse.up()  # half a turn
        page.wait_for_function(f"({FIND})([255, 0, 0]) > 0.55")


def test_only_loopback_and_only_the_printed_address_are_served():
    asked = []
    with Browser(Display(), asked.append) as browser:
        assert {c.laddr.ip for c in psutil.Process().net_connections() if c.laddr.port == browser.server_port} == {
            "127.0.0.1"
        }
        for path, data in [("", None), ("state", None), ("ask", b"the mug")]:
            with pytest.raises(urllib.error.HTTPError, match="404"):
                urllib.request.urlopen(f"http://127.0.0.1:{browser.server_port}/{path}", data)
        urllib.request.urlopen(browser.url + "ask", "the café".encode()).close()
    assert asked == ["the café"]
