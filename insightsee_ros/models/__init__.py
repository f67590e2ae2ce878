"""The one client for every model, and the embedded server."""
