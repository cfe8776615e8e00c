"""The whole network, how it is saved and loaded, and its two halves as the runtime sees them."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from vil3drel.core.errors import InputError
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.grounder.query_network import Prediction, QueryNetwork
from vil3drel.networks.grounder.scene_encoder import SceneEncoder
from vil3drel.networks.grounder.vocabulary import label_vocabulary, sentence_vocabulary
from vil3drel.networks.grounder.weights import read_config, write_weights
from vil3drel.networks.spec import Traceable

_SCENE_INPUTS = ("boxes", "facing", "mask", "colours", "names", "name_index", "name_weight")


class ViL3DRel(nn.Module):
    words: Tensor

    def __init__(self, config: NetworkConfig):
        super().__init__()
        self.config = config
        self.register_buffer("words", torch.from_numpy(sentence_vocabulary(config).table), persistent=False)
        self.scene = SceneEncoder(config, label_vocabulary(config).table.shape[1])
        self.query = QueryNetwork(config, self.words.shape[1], self.scene.pair_width)

    def forward(self, batch: dict[str, Tensor]) -> Prediction:
        encoded = self.scene(*(batch[name] for name in _SCENE_INPUTS), batch.get("clouds"))
        names = (batch[name] for name in ("names", "name_index", "name_weight"))
        return self.query(self.words[batch["tokens"]], batch["word_mask"], *encoded, batch["mask"], *names)

    def own_state(self) -> dict[str, Tensor]:
        """Everything but a frozen text encoder, which is a download of its own."""
        frozen = () if self.config.train_text else ("query.text.bert.",)
        return {name: value for name, value in self.state_dict().items() if not name.startswith(frozen)}

    def save(self, path: Path) -> None:
        tensors = {name: (v.half() if v.ndim > 1 else v).cpu().numpy() for name, v in self.own_state().items()}
        write_weights(path, self.config, tensors)

    def load(self, path: Path) -> "ViL3DRel":
        state, wanted = load_file(path), self.own_state()
        if wrong := [name for name, value in wanted.items() if name not in state or state[name].shape != value.shape]:
            raise InputError(f"{path} does not fit the network's configuration, starting at {wrong[0]}")
        self.load_state_dict(state, strict=False)
        return self

    @classmethod
    def from_file(cls, path: Path) -> "ViL3DRel":
        return cls(read_config(path)).load(path)


class _Probabilities(nn.Module):
    def __init__(self, query: QueryNetwork):
        super().__init__()
        self.query = query

    def forward(
        self,
        words: Tensor,
        word_mask: Tensor,
        objects: Tensor,
        location: Tensor,
        pairs: Tensor,
        mask: Tensor,
        names: Tensor,
        name_index: Tensor,
        name_weight: Tensor,
    ) -> tuple[Tensor, Tensor]:
        prediction = self.query(words, word_mask, objects, location, pairs, mask, names, name_index, name_weight)
        meant = prediction.meant.float() / self.query.log_temperature.exp()
        return meant.softmax(-1), prediction.roles.float().sigmoid()


def _example_scene(config: NetworkConfig) -> tuple[dict[str, Tensor], dict[str, dict[int, str]]]:
    count = 7
    inputs = {
        "boxes": torch.rand(1, count, 7),
        "facing": torch.rand(1, 2),
        "mask": torch.ones(1, count),
        "colours": torch.rand(1, count, 3, 4),
        "names": torch.rand(5, 2, label_vocabulary(config).table.shape[1]),
        "name_index": torch.zeros(1, count, 6, dtype=torch.long),
        "name_weight": torch.rand(1, count, 6),
    }
    axes = {name: {1: "objects"} for name in ("boxes", "mask", "colours", "clouds", "objects", "location")}
    axes |= {name: {1: "objects", 2: "choices"} for name in ("name_index", "name_weight")}
    axes |= {"names": {0: "names"}, "pairs": {1: "objects", 2: "objects"}}
    axes |= {name: {1: "words"} for name in ("words", "word_mask")}
    if config.objects_from == "points":
        inputs["clouds"] = torch.rand(1, count, 1024, 6)
    return inputs, axes


def scene_half(weights: str) -> Traceable:
    model = ViL3DRel.from_file(Path(weights))
    return Traceable(model.scene, *_example_scene(model.config), half=False)


def query_half(weights: str) -> Traceable:
    model = ViL3DRel.from_file(Path(weights)).eval()
    scene, axes = _example_scene(model.config)
    with torch.no_grad():
        encoded = dict(zip(("objects", "location", "pairs"), model.scene(**scene), strict=True))
    inputs = {"words": model.words[None, :9].clone(), "word_mask": torch.ones(1, 9), **encoded}
    inputs |= {name: scene[name] for name in ("mask", "names", "name_index", "name_weight")}
    return Traceable(_Probabilities(model.query), inputs, axes)
