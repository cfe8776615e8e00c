"""`vil3drel prepare`."""

from importlib.util import find_spec
from typing import Annotated

import typer

from vil3drel.cli import input_options as shared


def command(
    models: Annotated[list[str] | None, typer.Option("--model", help="Grounder weights; may be repeated.")] = None,
    speech: Annotated[bool | None, typer.Option(help="Speech recognition too. By default, if it is installed.")] = None,
    device: shared.Device = "auto",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
    detector: shared.Detector = "",
) -> None:
    """Download and compile everything, and mend a damaged cache. After this the stack needs no network."""
    from vil3drel.grounding.grounder import Grounder
    from vil3drel.networks.grounder.weights import find_weights, read_config
    from vil3drel.perception.perceiver import Perceiver
    from vil3drel.pipeline.cache_repair import mending_numba, remove_damaged_downloads
    from vil3drel.pipeline.rehearsal import rehearse

    config = shared.perception_config(device=device, namer=namer, segmenter=segmenter, detector=detector)
    models = models or ["default"]
    downloads = [config.namer, config.segmenter, config.detector]
    downloads += {read_config(find_weights(model)).text_model for model in models}
    if speech := find_spec("silero_vad") is not None if speech is None else speech:
        from vil3drel.speech.whisper import DEFAULT_MODEL, Whisper

        downloads.append(DEFAULT_MODEL)
    for path in remove_damaged_downloads(downloads):
        print(f"Removed a damaged download: {path}", flush=True)

    print("Perception...", flush=True)
    perceiver = Perceiver(config)
    scene = mending_numba(lambda: rehearse(perceiver))
    for model in models:
        print(f"Grounder {model}...", flush=True)
        Grounder(model, device).ground(scene, "the red box")
    if speech:
        print("Speech...", flush=True)
        Whisper(device=device)
    print("Ready. The stack now starts with no network.")
