"""LangGraph, as one node that loops, compiled once. It has no checkpointer, so stores nothing."""

from functools import cache

from langchain_core.messages import AIMessageChunk, HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph


class Talk(MessagesState):
    roles: list[tuple[str, str]]
    turns: int


@cache
def graph():
    model = ChatOpenAI(model="gpt-4o-mini")

    async def speak(state):
        past, roles = state["messages"], state["roles"]
        name, role = roles[(len(past) - 1) % len(roles)]
        answer = await model.ainvoke([SystemMessage(role), *past])
        return {"messages": [HumanMessage(answer.content, name=name)]}

    async def onward(state):
        return "speak" if len(state["messages"]) <= state["turns"] else END

    plan = StateGraph(Talk).add_node("speak", speak).add_edge(START, "speak")
    return plan.add_conditional_edges("speak", onward).compile()


def start(roles, topic, turns):
    state = {"messages": [HumanMessage(topic)], "roles": list(roles.items()), "turns": turns}
    return state, {"recursion_limit": turns + 10}


async def talk(roles, topic, turns):
    return len((await graph().ainvoke(*start(roles, topic, turns)))["messages"]) - 1


async def stream(roles, topic, turns, hear):
    async for message, _ in graph().astream(*start(roles, topic, turns), stream_mode="messages"):
        if isinstance(message, AIMessageChunk):
            hear(message.content)
