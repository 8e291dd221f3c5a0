"""A scripted council, whose members rank as they are told to."""

from stagehand import text_of

from folkmoot import Agent, Conversation
from folkmoot.testing import ScriptedModel

STAY, MOVE, SPLIT = OPTIONS = ["Stay with Acme", "Move to Nordpak", "Split the order"]
ADVISERS = ["Treasurer", "Plant manager", "Buyer", "Lawyer", "Customer"]
BID = "Nordpak charges 0.36 euros a carton in the first year. Its lead time is not under 21 days."


def councillors(rankings, options=OPTIONS, **words):
    """`rankings` has one for each member. `words` replace the replies for a purpose."""

    def reply(request):
        fields = (request.schema or {}).get("properties", {})
        if "options" in fields:
            return words.get("drawn", {"options": options})
        if "needed" in fields:
            return {"needed": len(options) > 2, "third_option": f"{options[-1]}."}
        if "viewpoints" in fields:
            seated = ADVISERS[: len(rankings)]
            return {"viewpoints": [{"job_title": who, "cares_about": "the firm"} for who in seated]}
        if request.purpose == "vote":
            if not (ranking := rankings[int(request.seat[-1]) - 1]):
                return "I will not say."
            marks = {"ranking": ranking} if "ranking" in fields else {"choice": ranking[0]}
            return {"reason": "Best."} | marks
        if "choice" in fields:
            return {"choice": words["casting"]}
        said = f"{request.purpose.title()} of {len(text_of(request))} by no {request.seat[-1]}."
        dissenting = request.purpose == "statement" and "You disagree" in text_of(request)
        dissenting |= "你不同意" in text_of(request)
        return words.get("dissent" if dissenting else request.purpose, said)

    return reply


def council(rankings, options=OPTIONS, *, topic="Which supplier?", keys=(), **words):
    model = ScriptedModel(councillors(rankings, options, **words))
    agents = [Agent(f"Member {number}") for number in range(1, 6)]
    keys = {"protocol": {"type": "council", "fewest": 3}, "embeddings": "none", **dict(keys)}
    return Conversation(agents, topic, model=model, seed=1, **keys), model


def section(memo, heading):
    return memo.split(f"\n## {heading}\n")[1].split("\n## ")[0]
