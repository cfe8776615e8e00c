"""Files, bags and messages, decoded into frames, clouds and scenes."""
