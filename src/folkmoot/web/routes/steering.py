"""What the owner does to runs."""

import asyncio
import shutil

from fastapi import APIRouter, Request

from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError
from folkmoot.store.workspaces import delete_history
from folkmoot.web.allowlist import vet_model
from folkmoot.web.dependencies import Here, House
from folkmoot.web.schemas import Branch, Invitation, Launch, Onward, Player, Said, Summary, Update
from folkmoot.web.visibility import Sight

router = APIRouter(prefix="/api/runs", tags=["steering"])


async def _summary(house: House, run: str) -> Summary:
    return (await house.usher.look(run))[1]


def _say(talk: Conversation, said: Said) -> None:
    talk.add_message(said.content, said.speaker, audience=said.audience, metadata=said.metadata)


@router.post("", status_code=201)
async def start_run(launch: Launch, house: Here) -> Summary:
    def make() -> Conversation:
        scenario = house.drafts.scenario(launch)
        return Conversation.from_file(scenario, seed=launch.seed, store=house.settings.store)

    sitting = await house.usher.start(make, launch.max_turns)
    return await _summary(house, sitting.talk.run_id)


@router.post("/{run}/pause")
async def pause_run(run: str, house: Here) -> Summary:
    """Start nothing more. The run is `running` until the calls in flight have ended."""
    await house.usher.pause(run)
    return await _summary(house, run)


@router.post("/{run}/stop")
async def stop_run(run: str, house: Here) -> Summary:
    """Give up the calls in flight. The run can be resumed."""
    await house.usher.stop(run)
    return await _summary(house, run)


@router.post("/{run}/resume")
async def resume_run(run: str, house: Here, onward: Onward | None = None) -> Summary:
    onward = onward or Onward()
    vet_model(onward.model)
    await house.usher.resume(run, onward)
    return await _summary(house, run)


@router.post("/{run}/messages")
async def add_message(run: str, said: Said, house: Here) -> Summary:
    """It is stored now, and heard before the protocol's next operation."""
    await house.usher.post(run, lambda talk: _say(talk, said))
    return await _summary(house, run)


@router.post("/{run}/updates")
async def update_world(run: str, update: Update, house: Here) -> Summary:
    await house.usher.post(run, lambda talk: talk.update(update.patch))
    return await _summary(house, run)


@router.post("/{run}/players", status_code=201)
def invite_player(run: str, invitation: Invitation, request: Request, house: Here) -> Player:
    Sight(house.logs.read(run), invitation.seat)
    token = house.access.invite(run, invitation.seat)
    return Player(seat=invitation.seat, token=token, link=f"{request.base_url}?token={token}")


@router.delete("/{run}/players", status_code=204)
def dismiss_players(run: str, house: Here) -> None:
    house.logs.read(run)
    house.access.dismiss(run)


@router.post("/{run}/forks", status_code=201)
async def fork_run(run: str, branch: Branch, house: Here) -> Summary:
    vet_model(branch.model)
    await asyncio.to_thread(house.logs.read, run)

    def make() -> Conversation:
        store, said = house.settings.store, branch.say
        changes = branch.model_dump(include={"model", "limits", "accept_changes"})
        with Conversation.open(run, store=store, **changes) as old:
            # A fork is stored as it is made, so a mistake found later would leave a stray run.
            if said and not said.content.strip():
                raise InputError("a message must be some text.")
            talk = old.fork(branch.at, content=branch.content)
        try:
            if said:
                _say(talk, said)
        except InputError:
            house.logs.store.delete(talk.run_id)
            shutil.rmtree(talk.workspace, ignore_errors=True)
            delete_history(talk.run_id, house.logs.store)
            raise
        return talk

    sitting = await house.usher.start(make, branch.max_turns)
    return await _summary(house, sitting.talk.run_id)
