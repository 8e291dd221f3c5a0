"""The server behind `folkmoot serve`: the page, the HTTP API, and scenarios as models."""
