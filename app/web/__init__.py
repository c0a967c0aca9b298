"""The HTTP code that the API and the console share."""
