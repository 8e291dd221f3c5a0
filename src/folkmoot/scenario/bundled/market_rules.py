"""A sealed double auction. The names of the money and the good, and the wording, are in `world`."""

from collections.abc import Sequence

from folkmoot import Action, Scene


def referee(scene: Scene, actions: Sequence[Action]) -> None:
    """Match the highest bids with the lowest offers, one unit each, at the price between them."""
    state, notices = scene.state, scene.state["notices"]
    # Shuffled, so that a tie does not always go to the seat that is listed first.
    orders = [each for each in scene.random.sample(actions, len(actions)) if _stands(scene, each)]
    bids = sorted((each for each in orders if each.name == "bid"), key=_price, reverse=True)
    offers = sorted((each for each in orders if each.name == "offer"), key=_price)
    sales = [
        _sell(scene, offer.seat, bid.seat, (_price(bid) + _price(offer)) // 2)
        for bid, offer in zip(bids, offers, strict=False)
        if _price(bid) >= _price(offer)
    ]
    scene.tell("\n".join(sales) or notices["no_sale"])
    sellers = [seat for seat in scene.seats if scene.traits[seat].get("side") == "seller"]
    if not any(state["items"][seat].get(state["good"]) for seat in sellers):
        scene.end(notices["sold_out"])


def _price(order: Action) -> int:
    return int(order.arguments["price"])


def _stands(scene: Scene, order: Action) -> bool:
    """An order that its seat could not honour is refused, and only that seat is told."""
    if order.name not in ("bid", "offer"):
        return False
    state, held = scene.state, scene.state["items"][order.seat]
    item, needed = (state["money"], _price(order)) if order.name == "bid" else (state["good"], 1)
    if held.get(item, 0) < needed:
        scene.tell(state["notices"]["refused"].format(item=item), to=[order.seat])
        return False
    return True


def _sell(scene: Scene, seller: str, buyer: str, price: int) -> str:
    state = scene.state
    for seat, gain in ((buyer, 1), (seller, -1)):
        held = state["items"][seat]
        held[state["good"]] = held.get(state["good"], 0) + gain
        held[state["money"]] = held.get(state["money"], 0) - gain * price
        state["scores"][seat] += gain * (scene.traits[seat]["worth"] - price)
        scene.measure(seat, "price", price)
    return str(state["notices"]["sale"].format(seller=seller, buyer=buyer, price=price))
