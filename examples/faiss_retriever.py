"""A seat that searches a FAISS index of your own. A retriever is one function.

Run `pip install faiss-cpu`, then `python examples/faiss_retriever.py`. FOLKMOOT_MODEL picks the
model. The notes are fictional.
"""

import asyncio

import faiss
import numpy as np

from folkmoot import Agent, Conversation
from folkmoot.models import open_embedder

NOTES = {
    "audit": "Weekday ridership rose by 12.5 percent in the year after fares were removed.",
    "traffic survey": "Congestion on the bridges did not ease, since few motorists switched.",
    "budget": "The parking levy pays for two thirds of the bus service.",
    "union letter": "Drivers report fewer conflicts with passengers at the door.",
}


async def build_retriever(notes):
    embedder = open_embedder()
    sources = list(notes)

    async def embed(texts):
        return np.array((await embedder(texts)).vectors, dtype="float32")

    vectors = await embed(list(notes.values()))
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)

    async def retrieve(query, limit):
        _, rows = index.search(await embed([query]), min(limit, len(sources)))
        return [{"text": notes[sources[row]], "source": sources[row]} for row in rows[0]]

    return retrieve


async def main():
    retriever = await build_retriever(NOTES)
    talk = Conversation(
        agents=[
            Agent("Ada", "You favour it. Search your notes, and quote them.", documents=retriever),
            Agent("Bo", "You doubt it."),
        ],
        topic="Should the city keep its buses free?",
    )
    for message in (await talk.arun(max_turns=4)).messages:
        print(f"{message.speaker}: {message.content}\n")


if __name__ == "__main__":
    asyncio.run(main())
