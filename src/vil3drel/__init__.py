"""Find the object that a person means, in 3D, from a sentence and a gesture."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vil3drel.core.answer import Answer, Status
    from vil3drel.core.box import Box
    from vil3drel.core.cues import Cues
    from vil3drel.core.errors import InputError
    from vil3drel.core.scene import Scene, SceneObject
    from vil3drel.grounding.grounder import Grounder
    from vil3drel.pipeline.load import load_scene

__version__ = "0.1.0"
__all__ = ["Answer", "Box", "Cues", "Grounder", "InputError", "Scene", "SceneObject", "Status", "load_scene"]

_HOMES = {
    "Answer": "core.answer",
    "Status": "core.answer",
    "Box": "core.box",
    "Cues": "core.cues",
    "InputError": "core.errors",
    "Scene": "core.scene",
    "SceneObject": "core.scene",
    "Grounder": "grounding.grounder",
    "load_scene": "pipeline.load",
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that `import vil3drel` costs nothing."""
    if name not in _HOMES:
        raise AttributeError(f"module 'vil3drel' has no attribute {name!r}")
    return getattr(import_module(f"vil3drel.{_HOMES[name]}"), name)
