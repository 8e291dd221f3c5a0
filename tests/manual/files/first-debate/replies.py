"""Ada's words in docs/first-debate.md."""

from fake_service import Say, text_of


def reply(body):
    if not body.get("tools") or "You are Ada" not in text_of(body["messages"][0]):
        return None
    if body["messages"][-1]["role"] == "tool":
        return 'The pilot worked: "Ridership rose by 12.5 percent" [S1].'
    return Say(calls=[("document_search", {"query": "ridership"})])
