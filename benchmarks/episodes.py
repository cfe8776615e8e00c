"""Plays the same simulated episodes through gRPC and the ROS nodes, and offline: `python -m benchmarks.episodes`."""

import tempfile
from collections.abc import Iterable

import typer

from vil3drel.bridge.builtin import BuiltInWorld
from vil3drel.bridge.offline import play_offline
from vil3drel.bridge.snapshot import Take
from vil3drel.evaluation.episodes import Tally
from vil3drel.grounding.grounder import Grounder
from vil3drel.perception.config import PerceptionConfig
from vil3drel.perception.perceiver import Perceiver
from vil3drel.ros.rehearsal import play_in_graph


def score(name: str, takes: Iterable[Take]) -> dict[int, list[str]]:
    tally, verdicts = Tally(), {}
    for take in takes:
        if answer := take.answer:
            truth, verdict = take.snapshot, tally.add(take.snapshot, answer)
            verdicts.setdefault(truth.seed, []).append(verdict)
            print(f"{name} {truth.seed} {truth.setting}: {truth.sentence!r} -> {answer.status}, {verdict}", flush=True)
    print(f"{name}: {tally}", flush=True)
    return verdicts


def main(episodes: int = 100, seed: int = 70_000, fps: float = 3.0) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".log", delete=False) as log:
        print(f"The nodes write to {log.name}")
        live = score("graph", play_in_graph(episodes, log, seed=str(seed), simulator_args=f"--fps {fps} --exo-only"))
    world, seeds = BuiltInWorld(fps=fps, exo_only=True), range(seed, seed + episodes)
    offline = score("offline", play_offline(world, seeds, "", Perceiver(PerceptionConfig()), Grounder()))
    differing = [number for number in seeds if live.get(number) != offline.get(number)]
    print(f"{episodes - len(differing)} of {episodes} episodes have the same verdicts. The others: {differing}")


if __name__ == "__main__":
    typer.run(main)
