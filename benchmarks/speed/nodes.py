"""The robot's nodes: what ROS adds to a query while frames stream, their memory, and their cost when idle."""

import subprocess
import time

import numpy as np
import psutil

from benchmarks.live_camera import sentences, streaming, swaying_frames
from benchmarks.speed.harness import Row
from vil3drel import Grounder
from vil3drel.ros import convert
from vil3drel.ros.client import connect
from vil3drel.ros.isolation import isolate
from vil3drel.ros.plan import plan
from vil3drel.ros.supervisor import Supervisor

QUERIES = 200  # of each kind
GAP_S = 0.02  # between queries, as no caller asks back to back
IDLE_S = 6.0


def rows() -> list[Row]:
    isolate()
    frames, grounder = swaying_frames((640, 480)), Grounder(threads=1)
    nodes = Supervisor(plan(speech="true", microphone="none"), subprocess.DEVNULL)
    with nodes, connect(check=nodes.check) as client:
        client.show(frames[0])
        client.wait(lambda: "/vil3drel/speech" in client.diagnostics, "the speech node")
        processes = [psutil.Process(process.pid) for process in nodes.processes.values()]
        with streaming(frames):
            client.pause(5)
            scene = convert.scene_from(client.wait(lambda: not client.objects.naming and client.objects, "names"))
            ways = {"in process": lambda text: grounder.ground(scene, text), "topic": client.say, "action": client.ask}
            times_ms: dict[str, list[float]] = {way: [] for way in ways}
            texts = sentences()
            for _ in range(QUERIES):
                for way, ask in ways.items():
                    client.pause(GAP_S)
                    text, start = next(texts), time.perf_counter()
                    answer = ask(text)
                    times_ms[way].append(1000 * (time.perf_counter() - start))
                    assert answer.status != "no_scene", answer.reply
            memory_gb = sum(process.memory_info().rss for process in processes) / 1e9
        client.wait(lambda: client.objects.age_s > 2 and not client.objects.naming, "the last frames to be named")
        before = _cpu_s(processes)
        client.pause(IDLE_S)
        idle = 100 * (_cpu_s(processes) - before) / IDLE_S

    alone = float(np.median(times_ms.pop("in process")))
    found = [Row(f"Query in process over {len(scene.objects)} objects, while frames stream", alone)]
    for way, times in times_ms.items():
        found.append(Row(f"Query over the {way}: median added to that", float(np.median(times)) - alone))
        found.append(Row(f"Query over the {way}: whole time at p99", float(np.percentile(times, 99))))
    return [
        *found,
        Row("Perception, grounder and speech nodes: resident memory", memory_gb, "GB"),
        Row("The same nodes, idle", idle, "% of a core"),
    ]


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)
