"""The grounding network's configuration. It needs no PyTorch."""

from dataclasses import dataclass, fields
from typing import Any

from vil3drel.core.errors import InputError

_CHOICES = {
    "text_encoder": ("bert", "gru"),
    "objects_from": ("labels", "points"),
    "fusion": ("sigsoftmax", "bias", "context", "none"),
    "pair_features": ("both", "distance", "orientation", "bottom", "mlp"),
}


def from_mapping(cls: Any, values: Any, what: str) -> Any:
    """A dataclass from a mapping that a user wrote, refusing unknown keys and values of the wrong type."""
    if not isinstance(values, dict):
        raise InputError(f"{what} must be a mapping of settings")
    defaults = {field.name: field.default for field in fields(cls)}
    checked = {}
    for name, value in values.items():
        if name not in defaults:
            raise InputError(f"{what} has no setting {name!r}; it has {', '.join(defaults)}")
        kind = type(defaults[name])
        try:
            checked[name] = kind(value) if kind in (int, float) and not isinstance(value, float) else value
        except (TypeError, ValueError):
            checked[name] = value
        if kind in (bool, int, float, str) and not isinstance(checked[name], kind):
            raise InputError(f"{what}: {name} must be of type {kind.__name__}, not {value!r}")
    return cls(**checked)


@dataclass(frozen=True)
class NetworkConfig:
    width: int = 192
    heads: int = 8
    layers: int = 4
    feed_forward: int = 384
    dropout: float = 0.0
    head_dropout: float = 0.0

    # A Hugging Face name or folder of a BERT-shaped model; for "gru", a file of GloVe vectors.
    text_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    text_revision: str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    text_encoder: str = "bert"
    text_layers: int = 2
    train_text: bool = False
    # Layers of our own width after the text encoder.
    sentence_layers: int = 3
    # A file of GloVe vectors for labels. Without it, labels share the text model's word vectors.
    glove: str = ""

    # "points" makes it the paper's student, on PointNet++.
    objects_from: str = "labels"
    colour: bool = True
    # The additions to the paper: features free of the room's heading, comparisons within a class, word matching.
    enriched: bool = True
    pair_width: int = 32
    # The paper's ablations.
    fusion: str = "sigsoftmax"
    pair_features: str = "both"
    spatial_heads: bool = True
    # How many classes the paper's auxiliary heads tell apart; 0 leaves them out.
    classes: int = 0
    # For weights that have learnt from real names: the catalogue may doubt their choice, but not reorder the rest.
    knows_nouns: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        if min(self.width, self.heads, self.layers) < 1 or self.width % self.heads:
            raise InputError(f"width ({self.width}) must be a multiple of heads ({self.heads}), and layers at least 1")
        plain = (self.objects_from, self.glove, self.pair_features, self.fusion) == ("labels", "", "both", "sigsoftmax")
        if self.enriched and not (plain and self.spatial_heads):
            raise InputError("points, GloVe labels and the paper's ablations need `enriched: false`")
