from pathlib import Path

import pytest

from folkmoot import Conversation
from folkmoot.scenario import estimate, from_data, load
from folkmoot.testing import ScriptedModel, call

SEAT = "topic: t\nagents:\n  - name: Ada\n"


def test_a_reference_is_resolved_wherever_a_function_may_stand(write):
    write("def f(*arguments): ...", "in/own.py")
    text = """
        topic: t
        documents: {retriever: own.py:f}
        agents:
          - name: Ada
            tools: [own.py:f, {use: own.py:f}, {use: web_search, search: own.py:f}]
            documents: own.py:f
            memory: own.py:f
            parser: own.py:f
          - {name: Bo, memory: {type: own.py:f}}
        protocol:
          {order: &f own.py:f, describer: *f, selector: *f, updater: *f, visibility: *f,
           referee: *f, interludes: [{rounds: [1], order: *f, visibility: *f}]}
        """
    options = load(write(text, "in/s.yaml")).options()
    (ada, bo), rounds = options["agents"], options["protocol"]
    found = [ada.tools[0], ada.tools[1].use, ada.tools[2].search, ada.documents, ada.memory]
    found += [ada.parser, bo.memory.type, options["documents"].retriever]
    found += [rounds.order, rounds.describer, rounds.selector, rounds.updater, rounds.visibility]
    found += [rounds.referee, rounds.interludes[0].order, rounds.interludes[0].visibility]
    assert {function.__name__ for function in found} == {"f"}


def test_text_stays_text(write):
    world = "world: {clock: {start: 08:00, minutes: 5}}"
    file = write(f"{SEAT}embeddings: false\nprotocol:\n  describer: 'Time: {{time}}'\n  {world}")
    Conversation.from_file(file, model=(model := ScriptedModel("Hi."))).step()
    assert "Time: 08:00" in model.requests[0].turns[-1].text
    assert load(file).options()["embeddings"] is False


def test_paths_start_from_the_file(write, tmp_path):
    write("Tea costs two coins.", "in/notes.py")
    write(b"GIF89a", "in/a.gif")
    text = """
        topic: t
        embeddings: none
        images: a.gif
        workspace: out
        agents:
          - {name: Ada, documents: {paths: "*.txt"}}
          - {name: Bo, tools: [{use: mcp, command: [x]}, {use: mcp, command: [x], cwd: sub}]}
        """
    write("Tea costs two coins.", "in/tea.txt")
    scenario, folder = load(write(text, "in/s.yaml")), (tmp_path / "in").resolve()
    assert [Path(t.cwd) for t in scenario.options()["agents"][1].tools] == [folder, folder / "sub"]
    as_document = scenario.overridden({"documents": "notes.py"})
    assert as_document.options()["documents"] == str(folder / "notes.py")
    model = ScriptedModel([call("document_search", query="tea"), '"Tea costs two coins" [S1]'])
    talk = Conversation._of(scenario.overridden({"agents.Bo": None}).amended(model=model))
    assert talk.step().citations[0].status == "verified"
    assert talk.workspace == folder / "out"


@pytest.mark.parametrize("model", ["ollama:new", ScriptedModel("Hi.")])
def test_one_model_replaces_a_memorys_and_not_the_embedder(model):
    seat = {"name": "A{n}", "count": 2, "memory": {"model": "ollama:old", "long_term": "a{n}"}}
    scenario = from_data({"topic": "t", "agents": [seat], "embeddings": "ollama:e"})
    options = scenario.amended(model=model).options()
    memories = [(agent.memory.model, agent.memory.long_term) for agent in options["agents"]]
    assert (memories, options["embeddings"]) == ([(None, "a1"), (None, "a2")], "ollama:e")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("    tools: [calculater]", 'Did you mean "calculator"'),
        ("    tools: [{use: calculater}]", 'Did you mean "calculator"'),
        ("    tools: [gone.py:f]", "there is no file"),
        ("    tools: [{use: mcp, command: [x, --token, abc]}]", "holds a credential"),
        ("    memory: sumary", 'Did you mean "summary"'),
        ("    memory: own:f", "must have the form file.py:name"),
        ("    memory: {model: {name: 'openai:x', body: {secret: a}}}", "holds a credential"),
        ("    documents: gone", "there is no file or folder"),
        ("    documents: {retriever: find}", "must have the form file.py:name"),
        ("    parser: lables", 'Did you mean "labels"'),
        ("embeddings: {name: 'openai:x', headers: {api-key: abc}}", "holds a credential"),
        ("embeddings: olama:x", "ollama"),
        ("documents: gone", "there is no file or folder"),
        ("images: [gone.png]", "cannot read"),
        ("protocol: {referee: gone.py:f}", "there is no file"),
    ],
)
def test_an_error_has_its_line(refusal, line, message):
    refused = refusal(SEAT + line)
    assert refused.startswith("s.yaml:4: ")
    assert message in refused


def test_the_estimate_allows_for_tools_and_memory():
    def likely(embeddings=None, **keys):
        seats = [{"name": "A{n}", "count": 4, **keys}]
        data = {"topic": "t", "agents": seats, "protocol": {"rounds": 20}}
        return estimate(from_data(data | {"embeddings": embeddings}))

    plain = likely()
    assert likely(tools="calculator").calls == 2 * plain.calls
    assert likely(memory={"type": "last", "messages": 4}).input_tokens < plain.input_tokens / 3
    assert plain.calls < likely(memory="summary").calls < 2 * plain.calls
    assert plain.cost == 0
    assert likely("openai:text-embedding-3-small", memory={"long_term": "a{n}"}).cost is None
