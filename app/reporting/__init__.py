"""Read-only queries for the API, the console, exports and Prometheus."""
