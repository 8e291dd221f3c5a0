import json
import socket
import threading

import pytest
from fake_service import Say, delta, events
from web_site import PAIR, TOKEN, Held, Site, read_to, until

from folkmoot import Agent, Conversation
from folkmoot.scenario import from_data

SECRET = "the-butler-did-it"
TABLE = {
    "topic": "Who did it?",
    "agents": [{"name": "Ada", "role": f"You know {SECRET}."}, {"name": "You", "human": True}],
}


def unfinished(*pieces):
    return events(*(delta(content=piece) for piece in pieces), then="hang")


def numbers(frames):
    return [frame["id"] for frame in frames if frame["id"]]


def test_a_stream_picks_up_from_the_last_event_id_while_the_run_goes_on(site, service):
    service.script = held = Held()
    run = site.start()
    with site.stream(run) as frames:
        first = numbers(read_to(frames, type="speaking"))
    held.release.set()
    with site.stream(run, headers={"Last-Event-ID": str(first[-1])}, after=0) as frames:
        rest = list(frames)
    assert first + numbers(rest) == [event["seq"] for event in site.events(run)]
    assert (rest[-1]["type"], rest[-1]["status"]) == ("status", "finished")


def test_a_reload_in_mid_speech_gets_the_text_so_far(site, service):
    service.script = unfinished("Tea is ", "the best of ", "all drinks, and ")
    run = site.start()
    with site.stream(run) as frames:
        text = ""
        while "drinks" not in text:
            text += read_to(frames, type="token")[-1]["text"]
    with site.stream(run) as frames:
        token = read_to(frames, type="token")[-1]
        assert (token["seat"], token["text"], token["first"]) == ("Ada", text, True)
        site.post(f"{run}/stop")
        assert "token" not in [e["type"] for e in read_to(frames, type="status")]


def test_a_run_that_is_advanced_elsewhere_is_followed_and_left_alone(site, service):
    service.script = held = Held()
    talk = Conversation.from_file(from_data(PAIR), model="openai:fake", store=site.store)
    (other := threading.Thread(target=talk.run)).start()
    until(lambda: service.in_flight)
    run = f"/api/runs/{talk.run_id}"
    with site.stream(run) as frames:
        seen = read_to(frames, type="status", status="running", steerable=False)
        refused = [site.post(f"{run}/{act}").status_code for act in ("stop", "pause", "resume")]
        held.release.set()
        seen += frames
    other.join()
    assert refused == [409] * 3
    assert numbers(seen) == [event.seq for event in talk.events]
    assert {e["status"] for e in seen if e["type"] == "status"} == {"running", "finished"}


def test_a_reader_that_never_reads_holds_back_neither_a_run_nor_a_shutdown(site, caplog):
    site.rest(run := site.start(PAIR | {"protocol": {"rounds": 2, "stall": "off"}}, max_turns=0))
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", site.port))
        head = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}"
        stalled.sendall(f"GET {run}/stream HTTP/1.1\r\n{head}\r\n\r\n".encode())
        until(lambda: site.state.streams[None])
        for number in range(6):
            patch = {"bulk": str(number) * 1_000_000}
            assert site.post(f"{run}/updates", json={"patch": patch}).is_success
        site.post(f"{run}/resume")
        assert site.rest(run)["status"] == "finished"
        assert site.state.streams[None] == 1
        site.restart()
    assert caplog.records == []


def test_streams_are_limited_for_each_visitor(tmp_path, service):
    with Site(tmp_path, caps={"streams": 1, "player_streams": 1}) as site:
        player = site.player(run := site.start(TABLE), "You")
        with site.stream(run, player), site.stream(run):
            refused = [client.get(f"{run}/stream").status_code for client in (player, site.http)]
        assert refused == [429, 429]
        until(lambda: not site.state.streams.total())
        assert site.get(f"{run}/stream?until=rest").status_code == 200


def everything(client, run):
    paths = ["", "/events", "/stream?until=rest", f"/search?q={SECRET}"]
    paths += [f"/export?format={form}" for form in ("md", "html", "jsonl", "csv")]
    responses = [client.get(run + path) for path in paths]
    assert [response.status_code for response in responses] == [200] * len(paths)
    return [response.text for response in responses]


def test_a_player_gets_nothing_that_their_seat_does_not_know(site, service):
    service.script = lambda body: SECRET if "knowing" in str(body) else "Hello."
    seats = [*TABLE["agents"], {"name": "Bo", "role": "You are knowing."}]
    groups = {"type": "groups", "groups": [["Ada", "You"], ["Bo"]]}
    keys = TABLE | {"agents": seats, "protocol": {"rounds": 1, "visibility": groups}}
    site.rest(run := site.start(keys, seed=987654321))
    player = site.player(run, "You")
    site.post(f"{run}/messages", json={"content": SECRET, "audience": ["Ada"]})
    site.restart()
    player = site.client(player.headers["Authorization"].split()[1])
    (question,) = player.get(run).json()["questions"]
    assert player.post(f"{run}/answers/{question['seq']}", json={"text": "Hi."}).json()["accepted"]
    assert site.rest(run)["result"] == SECRET
    assert site.said(run, player) == [("Ada", "Hello."), ("You", "Hi.")]
    assert site.said(run, **{"as": "You"}) == site.said(run, player)
    assert all(SECRET in text for text in everything(site.http, run))
    assert not any(SECRET in text or "987654321" in text for text in everything(player, run))
    hidden = site.events(run, "message")[-1]["seq"]
    assert player.get(f"{run}/citations/{hidden}").status_code == 404


def test_a_player_can_reach_only_their_own_routes(site):
    seats = [{"name": "Me", "human": True}, {"name": "You", "human": True}]
    run = site.start({"topic": "Tea?", "agents": seats, "protocol": {"order": "concurrent"}})
    mine, _ = site.rest(run)["questions"]
    player, other = site.player(run, "You"), site.start()
    reached = set()
    for path, methods in site.get("/openapi.json").json()["paths"].items():
        address = path.replace("/api/runs/{run}", run).replace("{seq}", "1").replace("{", "")
        for method in methods:
            if player.request(method, f"{address}?until=rest").status_code != 403:
                reached.add(path.removeprefix("/api/runs/{run}"))
    reading = {"/api/session", "", "/events", "/stream", "/export", "/citations/{seq}"}
    assert reached == reading | {"/answers/{seq}", "/search", "/files", "/files/{number}"}
    assert player.get(other).status_code == player.get(f"{run}/events?as=Me").status_code == 403
    assert player.post(f"{run}/answers/{mine['seq']}", json={"text": "x"}).status_code == 404
    assert site.post(f"{run}/players", json={"seat": "Yuo"}).status_code == 400


def test_ending_the_links_ends_their_streams(site):
    player = site.player(run := site.start(TABLE), "You")
    with site.stream(run, player) as frames:
        read_to(frames, type="status", status="waiting")
        site.http.delete(f"{run}/players")
        assert list(frames) == []
    assert player.get(run).status_code == 401


@pytest.mark.parametrize(
    ("protocol", "draft", "heard"),
    [
        ({}, {}, True),
        ({"visibility": "oneself"}, {}, False),
        ({"order": "concurrent"}, {}, False),
        ({"order": "concurrent"}, {"limits": {"concurrency": 1}}, False),
        ({"order": "concurrent"}, {"max_turns": 1}, False),
    ],
)
def test_tokens_reach_a_player_only_if_the_seat_hears_them(site, service, protocol, draft, heard):
    service.script = unfinished("I say that ", SECRET, " and more ", "and more ")
    player = site.player(run := site.start(TABLE | {"protocol": protocol}, **draft), "You")
    with site.stream(run) as frames:
        read_to(frames, type="token")
    with site.stream(run, player, until="rest") as frames:
        seen = read_to(frames, type="status")
        site.post(f"{run}/stop")
        seen += frames
    assert ("I say" in json.dumps(seen)) is heard


def test_a_blind_round_is_held_back_until_the_player_has_answered(site, service):
    service.script = SECRET
    keys = TABLE | {"protocol": {"rounds": 1, "order": "concurrent"}}
    player = site.player(run := site.start(keys, max_turns=1), "You")
    with site.stream(run, player) as frames:
        seen = read_to(frames, type="status", status="waiting")
        assert (len(service.requests), site.said(run)) == (1, [])
        assert not any(SECRET in text for text in (json.dumps(seen), *everything(player, run)))
        player.post(f"{run}/answers/{seen[-1]['questions'][0]['seq']}", json={"text": "Me."})
        seen += read_to(frames, type="status", status="paused")
        site.post(f"{run}/resume")
        seen += frames
    assert numbers(seen) == [event["seq"] for event in site.events(run, client=player)]
    assert site.said(run, player) == [("Ada", SECRET), ("You", "Me.")]


def test_events_come_with_blocks_and_a_ballot_only_in_its_own_view(site, service):
    service.script = [{"choice": "tea"}, "Fine."]

    def kinds(**view):
        return {(e["type"], e["block"]["kind"]) for e in site.events(run, **view) if "block" in e}

    async def protocol(floor):
        await floor.choose(floor.seats[0], ["tea", "coffee"], "In secret?")
        return await floor.ask(floor.seats[1])

    talk = Conversation(
        [Agent("Ada"), Agent("Bo")],
        "Tea?",
        protocol=protocol,
        store=site.store,
        model="openai:fake",
    )
    run = f"/api/runs/{talk.run().run_id}"
    assert kinds() == kinds(**{"as": "Bo"}) == {("message", "speech")}
    (answer,) = site.events(run, "answer", **{"as": "Ada"})
    assert answer["block"]["text"] == answer["content"]
    assert answer["block"]["asides"] == ["off the record"]


def test_the_status_has_caveats_for_the_owner_alone(site, service):
    service.script = ["One.", "Two.", "Three.", Say("", "content_filter")]
    site.rest(run := site.start())
    with site.stream(run) as owner, site.stream(run, **{"as": "Ada"}) as seat:
        (caveat,) = read_to(owner, type="status")[-1]["caveats"]
        assert read_to(seat, type="status")[-1]["caveats"] == []
    assert caveat["text"] == "Bo missed at least one turn: the service refused or filtered it."
