"""A support desk in which each customer has one chat, and any worker can answer it.

    DESK_STORE=postgresql://localhost/desk uvicorn support_desk:app --app-dir examples --workers 2

Put it behind your login, which must set the header X-Customer. FOLKMOOT_MODEL names the model.
"""

import json
import os
from dataclasses import dataclass
from typing import Annotated

from fastapi import Body, Depends, FastAPI, Header, HTTPException
from fastapi.responses import StreamingResponse

from folkmoot import Agent, Conversation, InputError

ORDERS = {"ann": ["Order 17: a kettle, sent on Monday."], "bo": ["Order 18: a lamp, not yet paid."]}


@dataclass
class Customer:
    id: str


def my_orders(context: Customer) -> list[str]:
    """List this customer's orders."""
    return ORDERS.get(context.id, [])


AGENTS = [
    Agent("Triage", "You greet customers. Orders and payments are Billing's.", handoffs="Billing"),
    Agent(
        "Billing",
        "You answer questions about orders and payments. Anything else is Triage's.",
        # It only reads, so it may run again if a worker dies in the middle of it.
        tools=[{"use": my_orders, "idempotent": True}],
        handoffs="Triage",
    ),
]


def open_chat(x_customer: Annotated[str, Header(pattern=r"^[\w-]{1,64}$")]) -> Conversation:
    return Conversation(
        AGENTS,
        "The support desk of a shop for household goods",
        protocol="chat",
        store=os.environ.get("DESK_STORE", "desk.db"),
        run_id=f"customer-{x_customer}",
        context=Customer(x_customer),
    )


Chat = Annotated[Conversation, Depends(open_chat)]
Text = Annotated[str, Body(embed=True, pattern=r"\S", max_length=10_000)]
Key = Annotated[str, Header(alias="Idempotency-Key", pattern=r"^[\w-]{1,64}$")]
app = FastAPI()


@app.post("/messages")
async def send(chat: Chat, text: Text, key: Key) -> dict[str, str | None]:
    try:
        result = await chat.asend(text, key=key)
    except InputError as error:
        raise HTTPException(422, str(error)) from None
    if result.status != "finished":
        raise HTTPException(503, "No answer yet. Send it again with the same key.")
    return {"speaker": result.author, "text": result.result}


@app.post("/messages/stream")
async def send_and_stream(chat: Chat, text: Text, key: Key) -> StreamingResponse:
    async def lines():
        async for event in chat.send_stream(text, key=key):
            # The other events are the desk's own: they hold its prompts and its tools' results.
            if event.type == "token":
                yield json.dumps({"piece": event.text, "first": event.first}) + "\n"
            elif event.type == "end":
                yield json.dumps({"status": event.status, "text": event.result}) + "\n"

    return StreamingResponse(lines(), media_type="application/x-ndjson")


@app.get("/messages")
def history(chat: Chat) -> list[dict[str, str]]:
    return [{"speaker": said.speaker, "text": said.content} for said in chat.messages]
