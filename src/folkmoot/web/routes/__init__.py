"""The API's routes: parse, call, render. docs/web.md lists them."""
