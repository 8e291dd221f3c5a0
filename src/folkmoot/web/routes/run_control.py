"""The owner's routes that start, pause, resume, fork and add to runs."""

import asyncio
import shutil

from fastapi import APIRouter, Request

from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError
from folkmoot.store.players import players_of, revoke_players
from folkmoot.store.workspaces import delete_history
from folkmoot.web import run_service
from folkmoot.web.allowlist import vet_model
from folkmoot.web.dependencies import ServerDep, ServerState
from folkmoot.web.schemas import Branch, Invitation, Launch, Onward, Player, Said, Summary, Update
from folkmoot.web.visibility import Viewer, VisibleLog

router = APIRouter(prefix="/api/runs", tags=["steering"])


async def _summary(server: ServerState, run: str) -> Summary:
    return (await server.runs.read(run))[1]


@router.post("", status_code=201)
async def start_run(launch: Launch, server: ServerDep) -> Summary:
    def make() -> Conversation:
        with server.uploads.unchanged(launch.upload):
            scenario = server.drafts.scenario(launch)
            return Conversation.from_file(scenario, seed=launch.seed, store=server.settings.store)

    return await _summary(server, await server.runs.start_once(launch.key, make, launch.max_turns))


@router.post("/{run}/pause")
async def pause_run(run: str, server: ServerDep) -> Summary:
    """Start nothing more. The run is `running` until the calls in flight have ended."""
    await server.runs.pause(run)
    return await _summary(server, run)


@router.post("/{run}/stop")
async def stop_run(run: str, server: ServerDep) -> Summary:
    """Give up the calls in flight. The run can be resumed."""
    await server.runs.stop(run)
    return await _summary(server, run)


@router.post("/{run}/resume")
async def resume_run(run: str, server: ServerDep, changes: Onward | None = None) -> Summary:
    changes = changes or Onward()
    vet_model(changes.model)
    await server.runs.resume(run, changes)
    return await _summary(server, run)


@router.post("/{run}/messages")
async def add_message(run: str, said: Said, server: ServerDep) -> Summary:
    """The next seat to speak hears it. If none is left to speak, they answer it at the end."""
    await server.runs.say(run, said)
    return await _summary(server, run)


@router.post("/{run}/follow-ups")
async def follow_up(run: str, said: Said, server: ServerDep) -> Summary:
    """The same, but a finished run takes it too. The answer is the new result."""
    await server.runs.say(run, said, follow_up=True)
    return await _summary(server, run)


@router.post("/{run}/updates")
async def update_world(run: str, update: Update, server: ServerDep) -> Summary:
    await server.runs.post(run, lambda talk: talk.update(update.patch))
    return await _summary(server, run)


@router.post("/{run}/players", status_code=201)
def invite_player(run: str, invitation: Invitation, request: Request, server: ServerDep) -> Player:
    VisibleLog(server.logs.read(run), Viewer(invitation.seat))
    token = server.auth.invite(run, invitation.seat)
    return Player(seat=invitation.seat, token=token, link=f"{request.base_url}?token={token}")


@router.get("/{run}/players")
def list_invited(run: str, server: ServerDep) -> list[str]:
    """The seats that have a player's link."""
    return sorted({*players_of(server.settings.home, server.logs.read(run).start.run).values()})


@router.delete("/{run}/players", status_code=204)
def dismiss_players(run: str, server: ServerDep) -> None:
    server.logs.read(run)
    revoke_players(server.settings.home, run)


@router.post("/{run}/forks", status_code=201)
async def fork_run(run: str, branch: Branch, server: ServerDep) -> Summary:
    vet_model(branch.model)
    await asyncio.to_thread(server.logs.read, run)

    def make() -> Conversation:
        store, said = server.settings.store, branch.say
        changes = branch.model_dump(include={"model", "limits", "accept_changes"})
        with Conversation.open(run, store=store, **changes) as old:
            # A fork is stored as it is made, so a mistake found later would leave a stray run.
            if said and not said.content.strip():
                raise InputError("a message must be some text.")
            talk = old.fork(branch.at, content=branch.content)
        try:
            if said:
                run_service.add_message(said, talk)
        except InputError:
            server.logs.store.delete(talk.run_id)
            shutil.rmtree(talk.workspace, ignore_errors=True)
            delete_history(talk.run_id, server.logs.store)
            raise
        return talk

    active = await server.runs.start(make, branch.max_turns)
    return await _summary(server, active.talk.run_id)
