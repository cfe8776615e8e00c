"""From a scene, a sentence and cues to probabilities, a status and a reply."""
