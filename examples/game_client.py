"""A game drives its characters through the HTTP API, with nothing but the standard library.

    FOLKMOOT_TOKEN=secret folkmoot serve
    FOLKMOOT_TOKEN=secret python examples/game_client.py [http://127.0.0.1:7860]

The game owns the clock. It tells the run what the hero did, asks for a few turns, and shows the
characters' words as they are made. Between those the run rests, and costs nothing.
"""

import json
import os
import sys
from urllib.request import Request, urlopen

TAVERN = """
topic: A stranger has come into the Drowned Rat, late in the evening.
agents:
  - {name: Marta, role: You keep the inn. You notice everything and give little away.}
  - {name: Finn, role: You are a smuggler who owes the harbour master money.}
rules: [Speak one or two sentences, in character.]
protocol:
  rounds: 1000
  world: {weather: calm}
  describer: "Outside, the weather is {weather}."
"""
SCENES = [
    ({"weather": "calm"}, "I need a boat to the island. Tonight.", None),
    ({"weather": "stormy"}, "Fifty crowns, and nobody hears of it.", ["Finn"]),
]


def send(path, body=None):
    server = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:7860"
    headers = {
        "Authorization": f"Bearer {os.environ['FOLKMOOT_TOKEN']}",
        "Content-Type": "application/json",
    }
    data = None if body is None else json.dumps(body).encode()
    return urlopen(Request(f"{server}/api{path}", data, headers))


def post(path, **body):
    with send(path, body) as response:
        return json.load(response)


def watch(run, after):
    """Show what is said until the run rests. Returns the last event's number, to go on from."""
    shown = ""
    with send(f"{run}/stream?until=rest&after={after}") as stream:
        for event in (json.loads(line[5:]) for line in stream if line.startswith(b"data:")):
            if event["type"] == "token":
                if event["first"]:
                    print("\n" * bool(shown) + f"{event['seat']}: ", end="")
                    shown = ""
                print(event["text"], end="", flush=True)
                shown += event["text"]
            elif event["type"] == "message":
                # The message is what counts, and a quick one may come with no tokens at all.
                if shown and event["content"].startswith(shown):
                    print(event["content"].removeprefix(shown))
                else:
                    print("\n" * bool(shown) + f"{event['speaker']}: {event['content']}")
                shown = ""
            elif event["type"] == "status":
                after = event["seq"]
                if event["status"] == "failed":
                    sys.exit(event["reason"])
    return after


def play():
    run = "/runs/" + post("/runs", text=TAVERN, max_turns=0)["run"]
    after = watch(run, 0)
    for world, words, audience in SCENES:
        post(f"{run}/updates", patch=world)
        post(f"{run}/messages", speaker="Hero", content=words, audience=audience)
        post(f"{run}/resume", max_turns=2)
        after = watch(run, after)


if __name__ == "__main__":
    play()
