"""Voice activity and transcription."""
