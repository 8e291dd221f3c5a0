"""Spreads a bench's runs over a Ray cluster, and keeps the store and the budget here."""

import asyncio
import json
import logging
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from folkmoot.bench.budget import Budget, Claim
from folkmoot.bench.jobs import Ending, Job
from folkmoot.bench.worker import Mail, Worker, settle
from folkmoot.core.errors import InputError, RunError
from folkmoot.core.suspension import Suspension
from folkmoot.core.usage import Usage
from folkmoot.models.factory import default_name
from folkmoot.models.providers import known_providers
from folkmoot.store import RunStore

_WORKERS_A_NODE = 4
_ATTEMPTS = 2 * _WORKERS_A_NODE + 1
"""A run may be handed to each worker of a dead node before its death is known."""
_PATIENCE = 8.0
_WITH_KEYS = ("model", "embeddings", "memory", "tools")
_log = logging.getLogger("folkmoot")


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Joins a cluster and never starts one, since a new head asks cloud addresses where it is."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if re.match(r"(localhost|127\.[\d.]+|\[::1\]):", address):
        # Otherwise Ray works out an outward address for this machine, and uses that.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    try:
        ray = import_module("ray")
    except ImportError:
        raise InputError('--engine ray needs Ray. Run: pip install "folkmoot[ray]"') from None
    if address == "local":
        raise InputError("--address names a cluster that is running, as HOST:PORT or auto.")
    try:
        if named := re.fullmatch(r"([\w.-]+):(\d{1,5})", address):
            # Ray itself would go on trying a mistyped address for minutes.
            socket.create_connection((named[1], int(named[2])), _PATIENCE).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, ValueError, RuntimeError) as error:
        raise RunError(
            f"No Ray cluster answers at {address}. Start one with `ray start --head`, and give "
            f"its address with --address. ({error})"
        ) from None
    try:
        yield ray
    finally:
        ray.shutdown()


class _Link:
    """This end of one worker."""

    def __init__(self, ray: Any, node: str, store: RunStore, purse: Budget) -> None:
        strategies = ray.util.scheduling_strategies
        place = strategies.NodeAffinitySchedulingStrategy(node, soft=False)
        # A run mostly waits for its model, so a worker takes no processor from other users.
        self.actor = ray.remote(Worker).options(num_cpus=0, scheduling_strategy=place).remote()
        self.runs: dict[str, asyncio.Future[Ending | None]] = {}
        self.alive = True
        self._ray, self._store, self._purse = ray, store, purse
        self._bills: dict[int, asyncio.Future[list[Usage] | None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._closing = False
        self._listener = asyncio.create_task(self._listen())

    async def perform(self, job: Job) -> Ending | None:
        """None if the worker was lost."""
        self.runs[job.run] = asyncio.get_running_loop().create_future()
        try:
            await self.actor.start.remote(job, self._store.events(job.run), variables_for(job))
            return await self.runs[job.run]
        except self._ray.exceptions.RayError:
            self.alive = False
            return None
        finally:
            del self.runs[job.run]

    async def close(self) -> None:
        self._closing = True
        with suppress(TimeoutError, self._ray.exceptions.RayError):
            async with asyncio.timeout(_PATIENCE):
                await self._listener
                self._take(await self.actor.close.remote())
        for task in self._tasks:
            task.cancel()
        self._ray.kill(self.actor)

    async def _listen(self) -> None:
        ending = None
        try:
            while not self._closing:
                self._take(await self.actor.collect.remote())
        except self._ray.exceptions.RayError as error:
            _log.warning("A worker was lost, and its runs go on elsewhere: %.200s", error)
        except RunError as error:
            ending = Ending("lasting", str(error))
        finally:
            self.alive = False
            for bill in self._bills.values():
                settle(bill, None)
            for ended in self.runs.values():
                settle(ended, ending)

    def _take(self, mail: Mail) -> None:
        if mail.events:
            self._store.append(mail.events)
        for ticket, claim in () if self._closing else mail.claims.items():
            self._bills[ticket] = asyncio.get_running_loop().create_future()
            self._tasks.add(task := asyncio.create_task(self._admit(ticket, claim)))
            task.add_done_callback(self._tasks.discard)
        for ticket, used in mail.bills.items():
            settle(self._bills.get(ticket), used)
        for run, ending in mail.endings.items():
            settle(self.runs.get(run), ending)

    async def _admit(self, ticket: int, claim: Claim) -> None:
        settled = self._bills[ticket]
        try:
            async with self._purse.admitted(claim) as bill:
                if not settled.done():
                    self.actor.answer.remote(ticket, True)
                    used = await settled
                    # The service may have answered a worker that was then lost.
                    bill += [self._purse.likely(claim)] if used is None else used
        except Suspension:
            self.actor.answer.remote(ticket, False)
        finally:
            del self._bills[ticket]


class RayEngine:
    def __init__(self, ray: Any, store: RunStore, purse: Budget) -> None:
        self._ray, self._store, self._purse = ray, store, purse
        self._links: list[_Link] = []

    async def perform(self, job: Job) -> Ending:
        """A run whose worker is lost goes on elsewhere, from the events that had reached here."""
        self._store.claim(job.run, self._store.length(job.run))
        try:
            for _ in range(_ATTEMPTS):
                if not any(link.alive for link in self._links):
                    self._hire()
                living = (link for link in self._links if link.alive)
                if ending := await min(living, key=lambda link: len(link.runs)).perform(job):
                    return ending
        finally:
            self._store.release(job.run)
        return Ending(
            "lasting",
            f"{_ATTEMPTS} workers in a row were lost with run {job.run}. Check that every node "
            "has this version of Folkmoot, and memory to spare.",
        )

    async def aclose(self) -> None:
        await asyncio.gather(*(link.close() for link in self._links))

    def _hire(self) -> None:
        nodes = [node for node in self._ray.nodes() if node["Alive"]]
        sizes = {node["NodeID"]: int(node["Resources"].get("CPU", 0)) for node in nodes}
        if not any(sizes.values()):
            raise RunError("The Ray cluster has no node with a processor. Add one, and go on.")
        self._links += [
            _Link(self._ray, node, self._store, self._purse)
            for turn in range(_WORKERS_A_NODE)
            for node, size in sizes.items()
            if turn < size
        ]


def variables_for(job: Job) -> dict[str, str]:
    """The keys and addresses that the job's models need, for a worker that lacks its own.

    They go as a call's argument, which Ray does not keep as it does a runtime environment.
    """
    # Never the topic or an answer, whose words must not choose which variables are sent.
    seats = [{key: seat.get(key) for key in _WITH_KEYS} for seat in job.scenario["agents"]]
    text = json.dumps([seats, [job.scenario.get(key) for key in _WITH_KEYS], default_name()])
    named = re.findall(r'"api_key_env": "(\w+)"', text) + re.findall(r"\$\{(\w+)\}", text)
    for prefix in re.findall(r'" *([\w-]+) *:', text):
        if provider := known_providers().get(prefix.lower()):
            named += [
                *provider.keys,
                provider.base_url_env,
                provider.host_env,
                provider.context_env,
            ]
    return {name: os.environ[name] for name in [*named, "FOLKMOOT_MODEL"] if name in os.environ}
