"""A training recipe: the network, the data and the schedule. config/training has the shipped ones, as YAML."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from vil3drel.core.errors import InputError
from vil3drel.core.files import shipped
from vil3drel.networks.grounder.config import NetworkConfig, from_mapping
from vil3drel.networks.grounder.weights import find_weights, read_config

GENERATED = ("rooms", "views", "tabletops")
DESCRIBED = "described"  # generated sentences about the data folder's scenes
RECORDED = "recorded"  # all of the data folder's sentences; a source's own name, such as nr3d, means only its


@dataclass(frozen=True)
class Recipe:
    network: NetworkConfig = field(default_factory=NetworkConfig)
    # Weights to begin with; `network` then holds only what differs from theirs.
    start_from: str = ""
    # The share of each source of sentences at the start, and (if it differs) at the end.
    mix: dict[str, float] = field(default_factory=lambda: {RECORDED: 1.0})
    final_mix: dict[str, float] = field(default_factory=dict)

    steps: int = 2000
    # If given, this replaces `steps`: passes over the recorded sentences.
    epochs: float = 0.0
    batch_size: int = 48
    learning_rate: float = 1e-3
    warm_up: int = 200
    weight_decay: float = 0.01
    # Muon for the hidden matrices. Without it, everything learns by AdamW, as in the paper.
    muon: bool = True
    rotate: bool = False
    seed: int = 0

    role_loss: float = 1.0
    # Hints from how sentences were generated: what they say, and where attention should go. They fade to nothing.
    hint_loss: float = 0.5
    # A student learns from this teacher's attention and hidden states (equations 6 and 7).
    teacher: str = ""
    copy_teacher: bool = False
    attention_loss: float = 1.0
    hidden_loss: float = 0.02
    # Before a student is trained, its PointNet++ learns to classify the objects for this many steps.
    pointnet_steps: int = 20000

    def __post_init__(self) -> None:
        if min(self.steps, self.batch_size) < 1 or not self.learning_rate > 0:
            raise InputError("steps, batch_size and learning_rate must be above 0")
        for mix in (self.mix, self.final_mix or self.mix):
            numbers = isinstance(mix, dict) and all(isinstance(v, int | float) and v >= 0 for v in mix.values())
            if not numbers or not any(mix.values()):
                raise InputError(f"a mix must give each source a share, such as {{nr3d: 0.7, rooms: 0.3}}, not {mix!r}")

    def mix_at(self, progress: float) -> dict[str, float]:
        final = self.final_mix or self.mix
        return {
            name: (1 - progress) * self.mix.get(name, 0) + progress * final.get(name, 0) for name in self.mix | final
        }


def _parse(text: str, what: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"{what} is not valid YAML: {' '.join(str(error).split())}") from error


def _settings(name: str) -> dict[str, Any]:
    """A recipe's settings, laid over those of the recipe that it `extends`."""
    known = {path.stem: path for path in (shipped("config") / "training").glob("*.yaml")}
    path = known.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"no recipe {name!r}; choose {', '.join(sorted(known))}, or give a YAML file")
    values = _parse(path.read_text(encoding="utf-8-sig", errors="replace"), str(path))
    if not isinstance(values, dict) or not isinstance(values.setdefault("network", {}), dict):
        raise InputError(f"{path} must be a mapping of settings, and so must its `network`")
    if (base := values.pop("extends", None)) is None:
        return values
    if base not in known or known[base] == path:
        raise InputError(f"{path} can extend only a shipped recipe: {', '.join(sorted(known))}")
    inherited = _settings(base)
    return inherited | values | {"network": inherited["network"] | values["network"]}


def read_recipe(name: str, changes: list[str] | None = None) -> Recipe:
    """`changes` are like "steps=500" and "network.fusion=none"."""
    values = _settings(name)
    for change in changes or []:
        key, equals, text = change.partition("=")
        if not equals:
            raise InputError(f"a change is written SETTING=VALUE, not {change!r}")
        (values["network"] if key.startswith("network.") else values)[key.removeprefix("network.")] = _parse(
            text or "''", change
        )
    inherited = vars(read_config(find_weights(values["start_from"]))) if values.get("start_from") else {}
    values["network"] = from_mapping(NetworkConfig, inherited | values["network"], f"the network of {name}")
    return from_mapping(Recipe, values, f"the recipe {name}")
