"""A planning meeting whose chair writes the milestones to a calendar file through a tool.

Run it as `python examples/meeting_calendar.py`, and import milestones.ics into any calendar.
FOLKMOOT_MODEL picks the model.
"""

import re
import uuid
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from folkmoot import Agent, Conversation

CALENDAR = Path("milestones.ics")
milestones: dict[str, tuple[date, str]] = {}


async def add_milestone(title: str, day: date, owner: str) -> str:
    """Put an agreed milestone in the team's calendar, or move the one that has this title.

    Args:
        title: What will be finished.
        day: When it is due, as YYYY-MM-DD.
        owner: Who answers for it.
    """
    # Async, so that calls made in one reply take turns at the file rather than share it.
    milestones[title] = day, owner
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Folkmoot//Meeting example//EN"]
    for name, (due, who) in milestones.items():
        lines += [
            "BEGIN:VEVENT",
            f"UID:{uuid.uuid5(uuid.NAMESPACE_OID, name)}",
            f"DTSTAMP:{datetime.now(UTC):%Y%m%dT%H%M%SZ}",
            f"DTSTART;VALUE=DATE:{due:%Y%m%d}",
            f"SUMMARY:{escaped(name)}",
            f"DESCRIPTION:Owner: {escaped(who)}",
            "END:VEVENT",
        ]
    CALENDAR.write_bytes("".join(map(folded, [*lines, "END:VCALENDAR"])).encode())
    return f"{title} is in the calendar for {day}."


def escaped(text: str) -> str:
    return re.sub(r"[\\;,]", r"\\\g<0>", " ".join(text.split()))


def folded(line: str) -> str:
    """iCalendar allows 75 bytes a line, and a leading space continues one."""
    parts = [""]
    for character in line:
        if len((parts[-1] + character).encode()) > 75:
            parts.append(" ")
        parts[-1] += character
    return "\r\n".join(parts) + "\r\n"


def main():
    start = date.today()
    talk = Conversation(
        agents=[
            Agent(
                "Chair",
                "You lead the project. Put each agreed milestone in the calendar with your tool.",
                tools=[add_milestone],
                max_tokens=400,
            ),
            Agent("Developer", "You say how long the building will take.", max_tokens=120),
            Agent("Tester", "You make sure that there is time to test.", max_tokens=120),
        ],
        topic=f"Plan a to-do app. Today is {start}, and it ships by {start + timedelta(weeks=8)}.",
        protocol={"type": "meeting", "agenda": ["Milestones, dates and owners"], "rounds": 1},
    )
    for message in talk.run().messages:
        print(f"{message.speaker}: {message.content}\n")
    print(f"Calendar: {CALENDAR if milestones else 'the chair added no milestone'}")


if __name__ == "__main__":
    main()
