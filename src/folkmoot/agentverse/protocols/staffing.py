"""The stages before and after the team's own work: assigning roles, and evaluating."""

from folkmoot.agentverse.protocols.deciding import advised
from folkmoot.agentverse.protocols.labels import ParsedReply, ParserError, listed, pair
from folkmoot.agentverse.protocols.panel import TaskPanel
from folkmoot.agentverse.protocols.troupe import Delivery
from folkmoot.core.events import Message
from folkmoot.protocols.team.work import Verdict

_ADVISER = "Evaluator"


async def assign_roles(panel: TaskPanel) -> None:
    work, rules, troupe = panel.work, panel.rules, panel.troupe
    if rules.role_assigner == "dummy" or (rules.role_assign_only_once and "cast" in work.kept):
        return

    def deliver(said: Message, reading: ParsedReply) -> Delivery:
        if not (items := reading.items or listed(reading.text)):
            raise ParserError("list")
        facts = {"stage": "recruit", "roles": dict(zip(work.members, items, strict=False))}
        return Delivery(reading.text, (), facts, panel.floor.seats)

    def too_few(reading: ParsedReply) -> str | None:
        enough = len(reading.items or listed(reading.text)) >= len(work.members)
        return None if enough else troupe.words("again.roles", count=len(work.members))

    seat = rules.seats("role_assigner")[0]
    said = (await troupe.ask({seat: await panel.prompt(seat)}, deliver, wanting=too_few))[seat]
    roles: dict[str, str] = said.metadata["roles"] if said else {}
    for member, role in roles.items():
        named = pair(role) if rules.role_assigner == "role_description_name" else None
        troupe.names[member], troupe.roles[member] = named or (role.strip(" .。"),) * 2
    if len(roles) == len(work.members):
        work.kept["cast"] = roles
    else:
        left = ", ".join(member for member in work.members if member not in roles)
        await panel.floor.note(
            f"{seat} gave no role to {left}, so the old one stays.", warning=True
        )


async def evaluate(panel: TaskPanel) -> Verdict:
    rules, troupe = panel.rules, panel.troupe
    if not rules.evaluator.startswith("basic"):
        result = panel.work.execution.text
        if result and (receivers := advised(panel)):
            await troupe.tell(None, Delivery(result, receivers, {"label": _ADVISER}))
        return Verdict(False, result, f'the evaluator "{rules.evaluator}" accepts nothing')
    seat = rules.seats("evaluator")[0]
    receivers = [*advised(panel), seat] if rules.evaluator == "basic-message" else advised(panel)

    def deliver(said: Message, reading: ParsedReply) -> Delivery:
        facts = {"stage": "evaluate", "label": _ADVISER, "accepted": reading.accepted}
        facts |= {"scores": dict(reading.scores)}
        return panel.delivery(reading.text or said.content, receivers, facts, "advice")

    if not (said := (await troupe.ask({seat: await panel.prompt(seat)}, deliver))[seat]):
        return Verdict(False, why=f"{seat} gave no verdict that could be read")
    scores = ", ".join(f"{name} {score:g}" for name, score in said.metadata["scores"].items())
    return Verdict(said.metadata["accepted"], said.content, f"{seat} gave {scores or 'no score'}")
