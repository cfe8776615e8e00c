"""A small network that says which way a head faces, and how sure it is."""

import torch
from safetensors import safe_open
from torch import Tensor, nn

from vil3drel.core.errors import SetupError
from vil3drel.networks.spec import Traceable

METADATA = {"format": "vil3drel-head-direction", "version": "1"}
CROP_SHAPE = (4, 32, 32)


class HeadDirection(nn.Module):
    """From crops to vectors v: the direction d has the von Mises-Fisher density, proportional to exp(v . d)."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after, stride in ((CROP_SHAPE[0], 16, 2), (16, 32, 2), (32, 32, 1), (32, 48, 2)):
            layers += [nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
        self.layers = nn.Sequential(*layers, nn.Flatten(), nn.Linear(48 * 16, 96), nn.ReLU(), nn.Linear(96, 4))

    def forward(self, crops: Tensor) -> Tensor:
        outputs = self.layers(crops)
        return nn.functional.normalize(outputs[:, :3], dim=1) * torch.exp(outputs[:, 3:].clamp(max=5) + 1)


def trained(weights: str) -> Traceable:
    network = HeadDirection()
    with safe_open(weights, "pt") as file:
        if file.metadata() != METADATA:
            raise SetupError(f"{weights} does not hold this version's head direction weights; install vil3drel again")
        network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    return Traceable(network, {"crops": torch.zeros(1, *CROP_SHAPE)}, {})
