"""CAESAR datasets on disk: their settings, the writer, the reader and the report."""
