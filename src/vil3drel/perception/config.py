"""The settings of perception. One definition serves Python, the command line and ROS parameters."""

from dataclasses import dataclass

from vil3drel.core.errors import InputError
from vil3drel.networks.runtime import choose_device

NO_MODEL = "none"


@dataclass(frozen=True)
class PerceptionConfig:
    """Models are Hugging Face names or folders, and "none" turns one off.

    `namer` is a SigLIP or CLIP model; without one, names come from size and place alone.
    `segmenter` is a SAM 2 model; without one, instances come from depth alone.
    `detector` is a DETR-like or OWL-like model whose boxes add objects and names.
    `taught` is the file of taught objects; empty means the one in the user's data folder.
    `threads` is for each network, and 0 chooses by the number of cores.
    """

    namer: str = "google/siglip2-base-patch16-224"
    segmenter: str = "facebook/sam2.1-hiera-tiny"
    detector: str = "facebook/detr-resnet-50"
    taught: str = ""
    device: str = "auto"
    threads: int = 0
    max_range_m: float = 8.0

    def __post_init__(self) -> None:
        for role in ("namer", "segmenter", "detector"):
            if not getattr(self, role).strip():
                raise InputError(f'{role} must be a Hugging Face name, a folder or "{NO_MODEL}"')
        if not self.max_range_m > 0:
            raise InputError(f"max_range_m must be above 0, not {self.max_range_m}")
        if self.threads < 0:
            raise InputError(f"threads must be 0 or more, not {self.threads}")
        choose_device(self.device)
