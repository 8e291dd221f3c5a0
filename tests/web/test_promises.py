"""The API as released. A line may be added or grow, and nothing may be taken from one."""

import re

from manual.pages import text_of

ROUTES = """
GET /api/session
GET /api/runs/{run}: language as
GET /api/runs/{run}/events: after limit language as
GET /api/runs/{run}/stream: after until language as
POST /api/runs/{run}/answers/{seq}: as
GET /api/runs/{run}/citations/{seq}: language as
GET /api/runs/{run}/search: q offset language as
GET /api/runs/{run}/files: language as
GET /api/runs/{run}/files/{number}: language as
GET /api/runs/{run}/export: format language as
GET /api/scenarios
GET /api/scenarios/{name}
POST /api/checks: language
POST /api/texts
POST /api/downloads
POST /api/runs/{run}/drafts
GET /api/saved
POST /api/saved
PUT /api/saved/{saved}
DELETE /api/saved/{saved}
POST /api/saved/{saved}/drafts
POST /api/uploads
GET /api/uploads/{upload}: language
PUT /api/uploads/{upload}/{name}: language
DELETE /api/uploads/{upload}/{name}
POST /api/runs
GET /api/runs: q limit offset
POST /api/runs/{run}/pause
POST /api/runs/{run}/stop
POST /api/runs/{run}/resume
POST /api/runs/{run}/messages
POST /api/runs/{run}/follow-ups
POST /api/runs/{run}/updates
POST /api/runs/{run}/players
GET /api/runs/{run}/players
DELETE /api/runs/{run}/players
POST /api/runs/{run}/forks
GET /api/runs/{run}/forks
GET /api/runs/{run}/memo: format
GET /api/runs/{run}/prompts/{seq}: language as
GET /api/benches: language
GET /api/benches/{path}
GET /v1/models
GET /v1/models/{name}
POST /v1/chat/completions
"""

FIELDS = """
Asked: seq seat kind cue answer_schema options briefing actions
Bench: name time kind scorer arms report files status planned finished verdicts notes measures
Branch: model limits max_turns accept_changes at content say
Chat: model messages stream stream_options seed n
ChatMessage: role content
Check: errors scenario estimate models warnings written unreadable downloads
Citation: source status quote document location span sentence
Cited: citation passage parts
Download: model size for_search
Draft: model limits scenario text run question options upload topic vars seats seed
Edit: text keys
Entry: name source language description topic protocol seats needs_person
Estimate: seats calls input_tokens output_tokens cost unknown limit
Excerpt: seq speaker parts
Exchange: call prompt tools
Failure: error
Fault: message type code param line
Found: total excerpts
Invitation: seat
Launch: model limits scenario text run question options upload topic vars seats seed max_turns key
Listed: run time topic protocol parent status messages usage found
MemoPage: html
Offered: id object created owned_by
Offers: object data
Onward: model limits max_turns accept_changes
Page: events after more
Part: type text
Passage: text source location start
Player: seat token link
Problem: message line path
PromptTurn: role content calls images
Receipt: accepted
Reply: text
Said: content speaker audience metadata key
Saved: id name time files
Saving: name draft
SeatFile: name kind
Session: version role run seat model largest_file
StreamOptions: include_usage
Summary: run time topic protocol parent status messages usage agents people language reason cause
    gaps result result_html author questions seq steerable limits
Text: text
Told: run seq type
Update: patch
Upload: id files
UploadedFile: name size readable problem
Usage: calls input_tokens cached_tokens output_tokens cost
Written: name source language description topic protocol seats needs_person text
"""


def served(site):
    """Each route, with the names in its query."""
    return {
        f"{method.upper()} {path}": {
            each["name"] for each in route.get("parameters", ()) if each["in"] == "query"
        }
        for path, methods in site.get("/openapi.json").json()["paths"].items()
        for method, route in methods.items()
    }


def promised(text):
    lines = (line.partition(":") for line in text.replace("\n    ", " ").strip().splitlines())
    return {name: set(words.split()) for name, _, words in lines}


def test_the_routes_and_their_queries_are_the_promised_ones(site):
    assert served(site) == promised(ROUTES)


def test_the_fields_are_the_promised_ones(site):
    shapes = site.get("/openapi.json").json()["components"]["schemas"]
    assert {name: set(shape["properties"]) for name, shape in shapes.items()} == promised(FIELDS)


def test_the_manual_lists_exactly_the_routes():
    listed = re.findall(r"`((?:GET|POST|PUT|DELETE) /[^`?]*)", text_of("api.md"))
    assert set(listed) == promised(ROUTES).keys()
