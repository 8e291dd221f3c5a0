"""The API's routes: parse, call, render. docs/api.md lists them."""
