"""Each figure in docs/limits.md is the one in the code."""

import re
from importlib import import_module
from inspect import signature
from operator import attrgetter

from folkmoot.scenario import json_schema
from manual.pages import tables

# A row's figures, in order. A name with no module is in the same one as the name before it.
SOURCES = {
    "A scenario file": "scenario.reading:MOST_BYTES",
    "A file that `--set` reads, or text on standard input": "scenario.reading:MOST_BYTES",
    "Nesting in it": "scenario.tree:DEEPEST",
    "What YAML aliases add": "scenario.tree:MOST_ALIASED _LIGHTEST",
    "Seats": "seats.cast:MOST_SEATS",
    "A seat's name": "seats.agent:LONGEST_NAME",
    "Text made by `{n}` and personas": "scenario.keys:MOST_NUMBERED",
    "A table of personas": "scenario.personas:MOST_BYTES",
    "Pictures with the topic": "seats.images:_MOST _LARGEST",
    "Members of a parliament": "protocols.parliament:_MOST_MEMBERS",
    "A team's `size`": "schema:Team.size.maximum",
    "Rounds with a survey": "scenario.checking:MOST_SURVEYED_ROUNDS",
    "Other rounds, revisions and turns of a protocol": "scenario.checking:LARGEST_COUNT",
    "Seats answering at once": "schema:Limits.concurrency.default",
    "Attempts at a typed answer": "seats.replies:TYPED_ATTEMPTS",
    "Cuts of a prompt that a server finds too long": "seats.live_call:_REFUSALS",
    "Turns in a row under a moderator": "protocols.simulation.moderation:_MOST_IN_A_ROW",
    "Turns of a scheduler in a bare `run()`": "conversation.assembly:_ENDLESS_TURNS",
    "Passes within one `step()`": "engine.driver:_SILENT_TURNS",
    "Rounds in which no seat can act": "protocols.simulation.simulator:_IDLE_ROUNDS",
    "Memories embedded in one turn": "seats.long_term_memory:EMBEDDED_AT_ONCE",
    "Memory indexes kept in a process": "seats.memory_store:MOST_INDEXED MOST_INDEXES",
    "Outside work after Ctrl-C": "engine.driver:_GRACE",
    "A wait for a busy store": "store.layout:BUSY_SECONDS",
    "A wait for a PostgreSQL server that has gone": "store.postgres.connection:OUTAGE_SECONDS",
    "One PostgreSQL statement": "store.postgres.session:STATEMENT_SECONDS",
    "Hand-offs for one message": "schema:Chat.max_handoffs.default",
    "A message's wait while its chat answers another": "conversation.sending:PATIENCE",
    "A request's key": "conversation.sending:LONGEST_KEY",
    "Teams within teams": "scenario.teams:DEEPEST",
    "What a Python agent yields in one reply": "seats.streamed_reply:LONGEST_STREAM",
    "Calls in flight to one endpoint": "models.throttle:MOST_AT_ONCE",
    "Connecting": "models.connections:CONNECT_SECONDS",
    "A reply, or a stream's next piece": "schema:ModelSpec.timeout.default",
    "Retries": "schema:ModelSpec.retries.default models.retry:RETRIES_IF_NEVER_REACHED",
    "A wait that a service asks for": "models.retry:LONGEST_RETRY_AFTER",
    "Room to reason": "seats.reasoning:FIRST_ROOM MOST_ROOM",
    "A service's minimum for `max_tokens`": "models.accepted_settings:HIGHEST_MINIMUM",
    "The `max_words` that the embedded model is held to": "models.embedded.length_grammar:LONGEST",
    "A response": "models.endless:LARGEST_RESPONSE",
    "Only white space in a stream": "models.endless:MOST_BLANKS BLANK_SECONDS",
    "A whole stream": "models.endless:LONGEST_STREAM TIMEOUTS_IN_A_STREAM",
    "The embedded model's window": "models.embedded.catalog:WINDOW",
    "Calls in a turn": "schema:Limits.tool_calls.default",
    "A call": "core.tool:Tool(timeout)",
    "Calls in one reply": "text.written_calls:MOST_IN_A_REPLY",
    "A result": "schema:Limits.tool_result.default",
    "Pictures in a result": "seats.tool_runner:_MOST_IMAGES",
    "A tool's name": "tools.names:_LONGEST",
    "`calculator`": "tools.calculator:_LONGEST _MOST_BITS",
    "A program in the sandbox": "tools.sandbox.choice:SECONDS MEGABYTES",
    "Its output": "tools.sandbox:run_python(characters) tools.sandbox.outcome:FLOOD",
    "Its scratch folder": "tools.sandbox.bubblewrap:_SCRATCH_BYTES",
    "Its wait for a processor": "tools.python:_QUEUE_SECONDS",
    "A web search's query": "tools.web.services:_LONGEST_QUERY",
    "Its response": "tools.web.services:_SECONDS MOST_BYTES",
    "Its `results`": "schema:ToolOptions.results.maximum tools.web.search:_LONGEST_EXTRACT",
    "`read_page`": "tools.web.page:_SECONDS tools.web.guard:MOST_BYTES MOST_REDIRECTS",
    "A file in the workspace": "tools.workspace:MOST_WRITTEN MOST_READ",
    "The workspace": "tools.workspace:MOST_FILES MOST_BYTES _DEEPEST",
    "A workspace whose versions are kept": "store.file_history:MOST_FILES MOST_BYTES",
    "A listing of it": "tools.files:_MOST_LISTED",
    "An MCP server's start": "tools.mcp.connection:START_SECONDS",
    "Its list of tools": "tools.mcp.connection:_MOST_PAGES",
    "A document": "tools.documents.reading:LARGEST_FILE",
    "Nested HTML tags": "tools.documents.markup:_DEEPEST",
    "Files in one `documents` entry": "tools.documents.listing:MOST_FILES",
    "The index": "tools.documents.cache:KEPT_DAYS MOST_BYTES",
    "A passage's `size`": "schema:Documents.size.minimum Documents.size.maximum",
    "A search's `results`": "schema:Documents.results.maximum",
    "An Office, ODF or EPUB file, unpacked": (
        "tools.documents.office_zip:LARGEST_PART LARGEST_UNPACKED"
    ),
    "Its parts": "tools.documents.office_zip:MOST_PARTS",
    "Pages of a PDF": "tools.documents.pdf:MOST_PAGES",
    "What draws them, unpacked": "tools.documents.pdf:LARGEST_CONTENT",
    "Cells that hold something, in one workbook": "tools.documents.grids:MOST_CELLS",
    "A document's text": "tools.documents.document:MOST_CHARACTERS",
    "Files that a seat gets whole": "tools.documents.options:WHOLE_TOKENS",
    "Files in an entry of which only some are given whole": "tools.documents.short_files:FEW_FILES",
    "Files that the search tool names": "tools.documents.search_tool:MOST_LISTED",
    "Passages of an entry that the embedded model embeds up front": (
        "tools.documents.shortlist:MOST_EMBEDDED_WHOLE"
    ),
    "That shortlist": "tools.documents.shortlist:SHORTLISTED",
    "A query": "tools.documents.search_tool:_LONGEST_QUERY tools.documents.index:_MOST_TERMS",
    "Labels in one range of citations": "citations.labels:_WIDEST_RANGE",
    "A cited sentence, on each side of the quotation": "citations.checking:_MOST_AROUND",
    "A request's body": "web.settings:Caps.body_bytes",
    "An uploaded file": "web.settings:Caps.file_bytes",
    "An upload": "web.settings:Caps.upload_files Caps.upload_bytes",
    "An uploaded file's name": "web.uploads:_NAME_BYTES",
    "An upload that no run uses": "web.uploads:_DRAFT_SECONDS",
    "Seats in a scenario that is sent": "web.settings:Caps.seats",
    "Runs going at once": "web.settings:Caps.runs",
    "Open streams": "web.settings:Caps.streams Caps.player_streams",
    "The search for your scenarios": (
        "web.folder_scan:_MOST_FOLDERS _DEEPEST web.catalogue:_LARGEST"
    ),
    "People in a player's list of whom to whisper to": "protocols.simulation.offers:_MOST_PEOPLE",
    "The files in a downloaded scenario": "web.settings:Caps.upload_bytes",
    "A saved scenario's name": "web.schemas:LONGEST_NAME",
    "The key of a request that starts a run": "web.schemas:LONGEST_START_KEY",
    "A search": "store.searching:LONGEST_QUERY",
    "Messages in a request to `/v1`": "web.routes.completions:MOST_MESSAGES",
    "Tool calls at once": "cli.mcp.tool_server:MOST_CALLS",
    "A tool call's arguments": "cli.mcp.offers:LONGEST_TEXT MOST_PATHS",
    "Kept in memory": "web.log_cache:MOST_LOGS MOST_EVENTS web.run_service:MOST_IDLE",
    "Runs over all rows, repeats and arms": "bench.plan:MOST_RUNS",
    "Arms from conditions and `--vary`": "bench.conditions:MOST_ARMS",
    "A data file": "bench.records:MOST_BYTES",
    "Rows at once": "bench.plan:_ROWS_AT_ONCE",
    "A baseline's answers to a row": "bench.protocols.baseline_protocols:MOST_ANSWERS",
    "A row's hidden tests": "bench.scoring.programs:_SECONDS",
    "Values of a field for `--by`": "bench.plan:MOST_GROUPS",
    "A formula": "answers.symbolic:LONGEST SECONDS",
    "Calls of your own protocol in a `--dry-run`": "bench.rehearsal:MOST_CALLS _SECONDS",
    "Candidates for `tune`": "bench.tuning.candidates:MOST_CANDIDATES",
    "Candidates that it combines": "bench.tuning.designs:MOST_SEARCHED",
    "Seats of a panel": "protocols.panel:MOST_MEMBERS",
    "Members of a council, and its options": "protocols.council.council:_MOST_MEMBERS _MOST_GIVEN",
    "Text that variables add": "scenario.keys:MOST_NUMBERED",
    "A diff for `code-review`": "protocols.code_review:MOST_CHARACTERS",
    "The report": "bench.findings.page:_MOST_ROWS _ROOM",
    "A `tool` agent's uses in a turn": "agentverse.protocols.tool_use:MOST_CALLS",
    "Turns for each critic in a discussion": "agentverse.protocols.deciding:MOST_LAPS",
    "A `pokemon` config's `max_turns`": "agentverse.config.simulation_config:_ENDLESS",
    "Tests that `code_tester` runs": "agentverse.protocols.selectors:_MOST_TESTS",
    "Failed rows in a row, in `agentverse benchmark`": "cli.agentverse:_FAILURES",
}
UNITS = {"": 1, " MB": 10**6, " GB": 10**9, " MiB": 2**20, " h": 3600}


def figures_in(cell):
    found = re.findall(r"(\d+(?:,\d{3})*)( Mi?B| GB| h\b)?", cell)
    return [int(digits.replace(",", "")) * UNITS[unit] for digits, unit in found]


def values_of(sources, definitions):
    module = None
    for source in sources.split():
        named, _, name = source.rpartition(":")
        module = named or module
        if module == "schema":
            kind, key, bound = name.split(".")
            rules = definitions[kind]["properties"][key]
            yield next(form[bound] for form in (rules, *rules.get("anyOf", ())) if bound in form)
        else:
            name, _, keyword = name.removesuffix(")").partition("(")
            value = attrgetter(name)(import_module(f"folkmoot.{module}"))
            yield signature(value).parameters[keyword].default if keyword else value


def test_every_limit_is_the_one_in_the_code():
    rows = [row for table in tables("limits.md") for row in table if len(row) == 3]
    definitions = json_schema()["$defs"]
    in_code = {what: list(values_of(sources, definitions)) for what, sources in SOURCES.items()}
    assert {what: figures_in(limit) for what, limit, _ in rows} == in_code
