"""examples/support_desk.py under load: two workers on PostgreSQL, and one of them killed."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import aiohttp
from fake_service import FakeService, Say

EXAMPLES = Path(__file__).parents[1] / "examples"
CUSTOMERS = ["ann", "bo", *(f"c{n}" for n in range(198))]
MESSAGES = 3


@contextmanager
def worker(environment):
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        command = [sys.executable, "-m", "uvicorn", "support_desk:app", "--log-level", "warning"]
        process = subprocess.Popen(
            [*command, "--app-dir", EXAMPLES, "--fd", str(listener.fileno())],
            env=os.environ | environment,
            pass_fds=[listener.fileno()],
        )
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        yield process, address
    finally:
        process.kill()
        process.wait()


def words_of(customer, number):
    return f"<{customer}/{number}>"


class Desk:
    """The model. It holds back the second answers until all 200 chats wait for one."""

    def __init__(self):
        self.victim, self.held, self.answered, self.mixed = None, set(), Counter(), []
        self._released = None

    async def __call__(self, body):
        system, *turns = body["messages"]
        marks = re.findall(r"<(\w+)/(\d)>", json.dumps(turns))
        customer, number = marks[-1]
        self.mixed += [other for other, _ in marks if other != customer]
        if number == "1" and "You are Triage" in system["content"]:
            return Say(calls=[("hand_off", {"to": "Billing"})])
        if number == "1" and turns[-1]["role"] != "tool":
            return Say(calls=[("my_orders", {})])
        if number == "1":
            await self._crash_once_all_wait(customer)
        self.answered[customer, number] += 1
        found = turns[-1]["content"] if turns[-1]["role"] == "tool" else ""
        return f"Answer to {words_of(customer, number)}. {found}".strip()

    async def _crash_once_all_wait(self, customer):
        self._released = self._released or asyncio.Event()
        self.held.add(customer)
        if len(self.held) == len(CUSTOMERS) and not self._released.is_set():
            self.victim.kill()
            self.victim.wait()
            self._released.set()
        await self._released.wait()


async def test_no_message_is_lost_doubled_or_shown_to_another_customer(postgres_url):
    desk, retried = Desk(), set()

    async def send(session, address, customer, number):
        path = "/messages/stream" if number == 2 else "/messages"
        headers = {"X-Customer": customer, "Idempotency-Key": f"k{number}"}
        body = {"text": words_of(customer, number)}
        async with session.post(address + path, json=body, headers=headers) as response:
            assert response.status == 200, await response.text()
            *pieces, last = map(json.loads, (await response.text()).splitlines())
        assert "".join(each["piece"] for each in pieces) in ("", last["text"])
        return last["text"]

    async def chat(session, addresses, place, customer):
        answers = []
        for number in range(MESSAGES):
            answer = None
            with suppress(aiohttp.ClientError):
                answer = await send(session, addresses[(place + number) % 2], customer, number)
            retried.update([(customer, number)] if answer is None else [])
            # Even an answered request is sent again, as by a client that never heard back.
            answers.append(await send(session, addresses[1], customer, number))
            assert answer in (None, answers[-1])
        async with session.get(f"{addresses[1]}/messages", headers={"X-Customer": customer}) as got:
            return answers, await got.json()

    with FakeService(desk) as service:
        environment = {"DESK_STORE": postgres_url, "FOLKMOOT_MODEL": "openai:fake"}
        environment |= {"OPENAI_BASE_URL": service.url, "OPENAI_API_KEY": "unused"}
        with worker(environment) as (desk.victim, first), worker(environment) as (_, second):
            # A connection that is kept may be closed as idle just when it is used again.
            connector = aiohttp.TCPConnector(limit=0, force_close=True)
            async with aiohttp.ClientSession(connector=connector) as session:
                chats = (chat(session, (first, second), *each) for each in enumerate(CUSTOMERS))
                outcomes = dict(zip(CUSTOMERS, await asyncio.gather(*chats), strict=True))
    assert sum(number == 1 for _, number in retried) == len(CUSTOMERS) // 2 and not desk.mixed
    for customer, (answers, history) in outcomes.items():
        assert [said["speaker"] for said in history] == [
            *("user", "Triage", "user", "Billing", "user", "Billing")
        ]
        asked = [words_of(customer, number) for number in range(MESSAGES)]
        assert [said["text"] for said in history[::2]] == asked
        assert [said["text"] for said in history[1::2]] == answers
        assert all(words in answer for words, answer in zip(asked, answers, strict=True))
        assert ("kettle" in answers[1], "lamp" in answers[1]) == (
            customer == "ann",
            customer == "bo",
        )
    # Only a call that died with its worker was made again.
    again = {(customer, int(n)) for (customer, n), count in desk.answered.items() if count > 1}
    assert again <= {each for each in retried if each[1] == 1}
