import math

import numpy as np
import pytest
import torch

from vil3drel.networks.grounder import pointnet
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.grounder.features import paper_pair_features
from vil3drel.networks.grounder.spatial_attention import SpatialAttention
from vil3drel.networks.grounder.text import Bert
from vil3drel.networks.grounder.vocabulary import sentence_vocabulary


@torch.no_grad()
def test_it_equals_a_plain_loop_over_equations_1_to_5():
    torch.manual_seed(0)
    count, width, heads = 5, 12, 3
    layer = SpatialAttention(NetworkConfig(width=width, heads=heads, enriched=False), 5)
    x, sentence, boxes = torch.randn(count, width), torch.randn(width), torch.rand(count, 7) * 3
    pairs = paper_pair_features(boxes[None], torch.ones(1, count), "both")
    got, _ = layer(x[None], sentence[None, None], pairs, torch.zeros(1, 1, 1, count))

    centers = boxes[:, :3].tolist()
    largest = max(math.dist(a, b) for a in centers for b in centers)

    def features(a, b):
        if a is b:  # no angle is defined; the network takes the level direction to have length 1
            return torch.tensor([0, 0, 0, 0, 1.0])
        distance = math.dist(a, b)
        level, up = math.atan2(b[1] - a[1], b[0] - a[0]), math.asin((b[2] - a[2]) / distance)
        return torch.tensor([distance / largest, math.sin(level), math.cos(level), math.sin(up), math.cos(up)])

    attention, size = layer.attention, width // heads
    q, k, v = attention.query(x), attention.key(x), attention.value(x)
    expected = torch.zeros(count, width)
    for head in range(heads):
        part = slice(head * size, (head + 1) * size)
        for i in range(count):
            bias, *gate = layer.gate(sentence + x[i])[6 * head : 6 * head + 6]
            weights = [
                torch.sigmoid(torch.stack(gate) @ features(centers[i], centers[j]) + bias)
                * torch.exp(q[i, part] @ k[j, part] / math.sqrt(size))
                for j in range(count)
            ]
            expected[i, part] = sum(weight * v[j, part] for j, weight in enumerate(weights)) / sum(weights)
    assert torch.allclose(got[0], attention.output(expected), atol=1e-5)


@torch.no_grad()
def test_the_text_encoder_equals_the_first_layers_of_the_published_model():
    from transformers import AutoModel

    config = NetworkConfig()
    vocabulary = sentence_vocabulary(config)
    tokens = vocabulary.encode("the mug left of the kettle")
    published = AutoModel.from_pretrained(config.text_model, revision=config.text_revision)
    expected = published(torch.tensor([tokens]), output_hidden_states=True).hidden_states[config.text_layers]
    got = Bert(config).eval()(torch.from_numpy(vocabulary.table[tokens])[None], torch.zeros(1, 1, 1, len(tokens)))
    assert torch.allclose(got, expected, atol=1e-4)


def test_point_sampling_and_grouping_equal_plain_loops():
    xyz = np.random.default_rng(0).random((200, 3)).astype(np.float32)
    chosen = [xyz[0]]
    for _ in range(7):
        chosen.append(max(xyz, key=lambda point: min(math.dist(point, other) for other in chosen)))
    centres = pointnet.farthest_points(torch.from_numpy(xyz)[None], 8)
    assert np.array_equal(centres[0], chosen)
    for centre, got in zip(chosen, pointnet.ball_query(torch.from_numpy(xyz)[None], centres, 0.45)[0], strict=True):
        near = [i for i, point in enumerate(xyz) if math.dist(point, centre) <= 0.45]
        assert got.tolist() == (near + near[:1] * 32)[:32]


@pytest.mark.parametrize("changes", [{"width": 100}, {"fusion": "sum"}, {"objects_from": "points"}])
def test_a_configuration_that_cannot_be_built_is_refused(changes):
    with pytest.raises(ValueError, match=r"multiple of heads|must be one of|enriched: false"):
        NetworkConfig(**changes)
