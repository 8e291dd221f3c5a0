import json

from folkmoot.tools.documents.reading import read_bytes


def test_escaped_characters_are_read_and_other_escapes_stay():
    data = {"city": "北京 Müller 🚌", "path": "C:\\u00fc", "odd": "\ud83d\u2028\n"}
    text = read_bytes(json.dumps(data).encode(), "bid.json").text
    assert text == r'{"city": "北京 Müller 🚌", "path": "C:\\u00fc", "odd": "\ud83d\u2028\n"}'
