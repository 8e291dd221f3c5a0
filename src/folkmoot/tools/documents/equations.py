"""The equations of Word and PowerPoint as plain text, in which no two figures run together."""

import re
from xml.etree.ElementTree import Element

from folkmoot.tools.documents.document import raised
from folkmoot.tools.documents.office_zip import value_at

_LISTS = {"m": ("mr", "; "), "mr": ("e", ", "), "eqArr": ("e", "; ")}


def equation(element: Element) -> str:
    """From Office Math, as in `E=mc²` and `x=(-b±√(b²-4ac))/(2a)`."""
    tag = element.tag
    if tag == "t":
        return element.text or ""
    if tag == "del":
        return ""
    if tag in _LISTS:
        inner, joint = _LISTS[tag]
        return joint.join(map(equation, element.findall(inner)))
    if tag == "d":
        inside = value_at(element, "dPr/sepChr", "|").join(map(equation, element.findall("e")))
        return value_at(element, "dPr/begChr", "(") + inside + value_at(element, "dPr/endChr", ")")
    parts = [(child.tag, equation(child)) for child in element]
    return _structure(element, dict(parts)) or _in_a_row(parts)


def _structure(element: Element, parts: dict[str, str]) -> str:
    base, below = parts.get("e", ""), parts.get("sub") or parts.get("lim")
    scripts = (f"_{_grouped(below)}" if below else "") + raised(parts.get("sup", ""))
    match element.tag:
        case "sSup" | "sSub" | "sSubSup" | "limLow":
            return base + scripts
        case "f":
            bar = " over " if value_at(element, "fPr/type") == "noBar" else "/"
            return _grouped(parts.get("num", "")) + bar + _grouped(parts.get("den", ""))
        case "rad":
            return f"{raised(parts.get('deg', ''))}√{_grouped(base)}"
        case "nary":
            return f"{value_at(element, 'naryPr/chr', '∫')}{scripts} {base}"
        case "func":
            return f"{parts.get('fName', '')} {base}"
    return ""


def _in_a_row(parts: list[tuple[str, str]]) -> str:
    """One and a half is `1 1/2`, and not eleven halves."""
    text, previous = "", ""
    for tag, part in (each for each in parts if each[1]):
        apart = {tag, previous} != {"r"} and text[-1:].isalnum() and part[0].isalnum()
        text += " " * (apart and (part[0].isdecimal() or previous in ("f", "rad", "sSub"))) + part
        previous = tag
    return text


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\d.]+|\w", text) else f"({text})"
