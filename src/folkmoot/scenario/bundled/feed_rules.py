"""A social network. Posts are numbered from 1, and the result is the one with the most likes."""

from collections.abc import Sequence
from typing import Any

from folkmoot import Action, Scene


def recommend(scene: Scene, seat: str) -> list[int]:
    """Three of the last fifty posts: first those of users whom it follows, then the best liked."""
    count, followed = len(scene.state["posts"]), scene.state["follows"].get(seat, {})
    posts = {number: _post(scene, number) for number in range(count, max(count - 50, 0), -1)}
    new = [n for n, post in posts.items() if seat != post["author"] and seat not in post["likes"]]
    new.sort(key=lambda n: (posts[n]["author"] not in followed, -len(posts[n]["likes"])))
    return new[:3]


def authors(scene: Scene, seat: str) -> list[str]:
    shown = [_post(scene, number)["author"] for number in scene.choices(seat, "like", "post")]
    return [author for author in shown if author not in scene.state["follows"].get(seat, {})]


def describe(scene: Scene, seat: str) -> str:
    lines = []
    for number in scene.choices(seat, "like", "post"):
        post = _post(scene, number)
        lines.append(scene.state["heading"].format(number=number, count=len(post["likes"]), **post))
        lines.append(scene.quote(post["text"]))
    return "\n".join(lines)


def referee(scene: Scene, actions: Sequence[Action]) -> None:
    state, posts = scene.state, scene.state["posts"]
    for action in actions:
        if action.name == "follow":
            state["follows"].setdefault(action.seat, {})[action.arguments["user"]] = True
            continue
        number = action.arguments.get("post", len(posts) + 1)
        if action.name == "post":
            posts[str(number)] = {"author": action.seat, "text": action.text, "likes": {}}
        else:
            _post(scene, number)["likes"][action.seat] = True
        post, best = _post(scene, number), _post(scene, state.setdefault("best", number))
        if post is best or len(post["likes"]) > len(best["likes"]):
            state["best"] = number
            scene.set_result(post | {"likes": len(post["likes"])})
    scene.measure_world("posts", len(posts))


def _post(scene: Scene, number: int) -> Any:
    return scene.state["posts"][str(number)]
