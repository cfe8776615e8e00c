"""The soak: `python -m benchmarks.soak [--minutes 30] [--size 640 480]`.

A 30 Hz stream and 10 queries a second, half on the topic and half as goals, with 5% of all of them malformed.
It passes when every query gets exactly one answer, no node dies, and memory stays flat.
"""

import argparse
import math
import random
import statistics
import sys
import tempfile
import time
from collections import Counter

import psutil
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from vil3drel_msgs import msg
from vil3drel_msgs.action import Ground

from benchmarks.live_camera import sentences, streaming, swaying_frames
from vil3drel.core.frame import Frame
from vil3drel.ros import convert
from vil3drel.ros.client import Client, connect
from vil3drel.ros.grounder_node import SHOWN_CHARACTERS
from vil3drel.ros.isolation import isolate
from vil3drel.ros.plan import plan
from vil3drel.ros.sensor_messages import CameraPublisher, image_message
from vil3drel.ros.supervisor import Supervisor

MALFORMED_SHARE = 0.05
QUERIES_PER_S = 10
BAD_SENTENCES = ("", " \t", "mug " * 50_000, "\x01\x02\ufffd", "%s{0}[bold]")
# Between the second and the last fifth of the run. The first is for caches to fill.
MAX_GROWTH = 0.05
QUIET_S = 10
MIN_LISTEN_S = 0.05  # after each query, so that a client that is behind still takes its answers


def send_frame(camera: CameraPublisher, frame: Frame, stamp_s: float) -> None:
    """A good frame, of which now and then one message is broken."""
    if random.random() > MALFORMED_SHARE:
        camera.publish(frame, stamp_s)
        return
    header = convert.header("camera", stamp_s)
    color, depth = image_message(frame.color, "rgb8", header), image_message(frame.depth_m, "32FC1", header)
    match random.randrange(6):
        case 0:
            depth.data = depth.data[:1000]
        case 1:
            color.encoding = "no such encoding"
        case 2:
            depth = Image(header=header, width=60_000, height=60_000, step=2, encoding="16UC1")
        case 3:
            depth = image_message(frame.depth_m * math.nan, "32FC1", header)
        case 4:
            camera.info.publish(CameraInfo(header=header))
        case 5:
            camera.tf.publish(TFMessage(transforms=[convert.transform("world", "camera", stamp_s, [math.nan] * 3)]))
    camera.color.publish(color)
    camera.depth.publish(depth)


def soak(client: Client, processes: dict[str, psutil.Process], seconds: float) -> bool:
    owed: Counter[str] = Counter()
    statuses: Counter[str] = Counter()
    memory_mb: dict[str, list[float]] = {name: [] for name in processes}
    texts, total, results = sentences(), int(seconds * QUERIES_PER_S), []

    def collect(wait_s: float) -> None:
        client.pause(wait_s)
        while client.answers:
            answer = client.answers.popleft()
            owed[answer.sentence[:SHOWN_CHARACTERS]] -= 1
            statuses["refused" if answer.refused else answer.status] += 1

    def await_result(accepted) -> None:
        accepted.result().get_result_async().add_done_callback(lambda done: results.append(done.result().status))

    start = time.monotonic()
    for number in range(total):
        text = random.choice(BAD_SENTENCES) if random.random() < MALFORMED_SHARE else next(texts)
        owed[text[:SHOWN_CHARACTERS]] += 1
        if number % 2:
            client.action.send_goal_async(Ground.Goal(sentence=text)).add_done_callback(await_result)
        else:
            client.query.publish(String(data=text))
        if random.random() < MALFORMED_SHARE:
            client.cues.publish(msg.Cues(head=convert.point([math.inf, 0, 0])))
        if number % QUERIES_PER_S == 0:
            for name, process in processes.items():
                memory_mb[name].append(process.memory_info().rss / 1e6)
        collect(max(MIN_LISTEN_S, start + (number + 1) / QUERIES_PER_S - time.monotonic()))
    sent_s, settled = time.monotonic() - start, None
    while settled != (settled := (statuses.total(), len(results))):  # a busy machine may be some way behind
        collect(QUIET_S)

    lost, doubled = (+owed).total(), (-owed).total()
    print(f"{total} queries in {sent_s:.0f} s: {lost} unanswered, {doubled} answered twice")
    print(f"{len(results)} results for {total // 2} goals; answers: {dict(statuses)}")
    passed = not lost and not doubled and len(results) == total // 2
    for name, samples in memory_mb.items():
        fifths = [statistics.median(samples[i * len(samples) // 5 : (i + 1) * len(samples) // 5]) for i in range(5)]
        figures = {entry.key: entry.value for entry in client.diagnostics[f"/vil3drel/{name}"].values}
        cpu_s = sum(processes[name].cpu_times()[:2])
        print(f"{name}: {' '.join(f'{mb:.0f}' for mb in fifths)} MB by fifths of the run; {cpu_s:.0f} CPU-s; {figures}")
        passed &= fifths[4] < fifths[1] * (1 + MAX_GROWTH)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480), metavar=("WIDTH", "HEIGHT"))
    options = parser.parse_args()
    isolate()
    frames = swaying_frames(tuple(options.size))
    with tempfile.TemporaryFile("w+") as log, Supervisor(plan(), log) as nodes, connect() as client:
        client.show(frames[0])
        client.wait_for_grounder()
        processes = {name: psutil.Process(process.pid) for name, process in nodes.processes.items()}
        with streaming(frames, send_frame) as rate_hz:
            passed = soak(client, processes, 60 * options.minutes) and rate_hz() > 0
            print(f"the camera sent {rate_hz():.1f} frames a second")
        dead = [name for name, process in nodes.processes.items() if process.poll() is not None]
        log.seek(0)
        logged = log.read()
    if tracebacks := logged.count("Traceback"):
        print(logged[logged.index("Traceback") :][:4000])
    passed = passed and not dead and not tracebacks
    print(f"dead nodes: {dead or 'none'}; tracebacks logged: {tracebacks}", "PASS" if passed else "FAIL", sep="\n")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
