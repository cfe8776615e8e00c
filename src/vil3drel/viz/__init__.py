"""Pictures and the browser view."""
