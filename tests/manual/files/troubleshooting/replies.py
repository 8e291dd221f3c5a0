"""The faults that docs/troubleshooting.md describes, chosen by the model's name."""

from fake_service import Say, failure, text_of


def reply(body):
    size = sum(len(text_of(message)) for message in body["messages"])
    match body["model"]:
        case "thinker":
            return Say(reasoning="Let me weigh this up first.")
        case "polite":
            return "Thank you so much!"
        case "narrow" if size > 4000:
            window = "This model's maximum context length is 1024 tokens."
            return failure(400, "context_length_exceeded", window)
        case "narrow":
            return f"Point {size}. " + " ".join(f"word{size + n}" for n in range(90))
        case "busy" if not _refused:
            _refused.append(body)
            return failure(429, "rate_limit_exceeded", "Too many requests.")
    return None


_refused = []
