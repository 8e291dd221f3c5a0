import json

import pytest

from folkmoot import InputError
from folkmoot.scenario import load

SEAT = "agents:\n  - name: A\n"
WINDOWS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
SAMPLES = [
    *[(encoding, "你好 ⟶ 🙂", "正方") for encoding in [*WINDOWS, "gb18030"]],
    ("gb18030", "远程办公", "甲"),
    ("cp1251", "Удалённая работа", "Анна"),
    ("cp1254", "Şehir içi otobüsler ücretsiz olmalı mı?", "Ayşe"),
    ("shift_jis", "リモートワークの是非", "田中"),
    ("gb18030", "遠端工作好不好", "張三"),
    ("cp1252", "Café prices", "Zoë"),
    ("cp1252", "Größe", "Müller"),
    ("cp1252", "Informação e educação", "João"),
    ("cp1252", "It’s “fine” – at €5…", "A"),
]


@pytest.mark.parametrize(("encoding", "topic", "name"), SAMPLES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_loads_the_same_however_it_was_saved(write, encoding, topic, name, newline):
    text = f"topic: {topic}\nagents:\n- name: {name}\n  role: |\n    a\n    b\n"
    file = write(text.replace("\n", newline).encode(encoding), "场景/辩论 1.yaml")
    assert load(file).data == {"topic": topic, "agents": [{"name": name, "role": "a\nb\n"}]}


def test_a_file_that_ends_within_a_character_is_refused(refusal):
    message = refusal(f"{SEAT}topic: 远程办公".encode()[:-1])
    assert message.startswith("s.yaml:3: ")
    assert "UTF-8" in message


@pytest.mark.parametrize(
    "text", ["No", "on", "007", "true", "2024-01-01", "1.10", "1e3", "0x1F", "12:30", ".inf", "="]
)
def test_text_stays_as_it_was_written(write, text):
    data = load(
        write(f"""
        topic: {text}
        rules: [{text}]
        agents: [{{name: {text}}}, {{name: B}}]
        protocol: {{type: meeting, chair: {text}, agenda: [{text}], rounds: 02}}
        """)
    ).data
    protocol = data["protocol"]
    assert data["topic"] == data["agents"][0]["name"] == protocol["chair"] == text
    assert data["rules"] == protocol["agenda"] == [text]
    assert protocol["rounds"] == 2


def test_free_form_values_have_their_yaml_types(write):
    body = "{a: 1, b: 1.5, c: false, d: null, e: no, f: '1', 7: 2024-01-01, g: !!str 2}"
    data = load(write(f"topic: t\n{SEAT}model: {{name: 'ollama:x', body: {body}}}")).data
    assert json.dumps(data["model"]["body"]) == json.dumps(
        {"a": 1, "b": 1.5, "c": False, "d": None, "e": "no", "f": "1", "7": "2024-01-01", "g": "2"}
    )


def test_anchors_and_merge_keys_work(write):
    data = load(
        write("""
        ---
        $schema: anywhere
        x-calm: &calm {temperature: 0.1, max_tokens: 9}
        topic: &topic Tea
        agents:
          - {max_tokens: 5, <<: *calm, name: A, stance: *topic}
        ---
        """)
    ).data
    seat = {"name": "A", "temperature": 0.1, "max_tokens": 5, "stance": "Tea"}
    assert data == {"topic": "Tea", "agents": [seat]}


def test_a_key_left_blank_is_as_good_as_absent(write):
    options = load(write(f"topic: t\n{SEAT}    role:\nrules:\nlimits:\nprotocol:\n")).options()
    assert (options["agents"][0].role, options["rules"], options["limits"]) == ("", [], None)
    assert options["protocol"].rounds == 3


@pytest.mark.parametrize("name", ["s.json", "s.yaml"])
def test_json_may_have_tabs_and_surrogate_escapes(write, name):
    data = {"topic": '🙂 "a"\u2028\x85\\ /', "agents": [{"name": "A", "temperature": 1e-05}]}
    assert load(write(json.dumps(data, indent="\t").encode(), name)).data == data


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "empty"),
        ("# nothing\n", 1, "empty"),
        ("just words", 1, "mapping"),
        ("- topic: t", 1, "mapping"),
        (f"topic: a\n{SEAT}topic: b\n", 4, 'duplicate key "topic", first given on line 1'),
        ("topic: t\nagents:\n\t- name: A\n", 3, "tab"),
        (f"topic: t\n{SEAT}\trole: r\n", 4, "tab"),
        (f"topic: t\n{SEAT}---\ntopic: u\n", 5, "second YAML document"),
        (f"{SEAT}topic: !!python/object/apply:os.getcwd []", 3, "tag !!python/object"),
        (f"{SEAT}topic: !include other.yaml", 3, "tag !include"),
        (f"topic：你好\n{SEAT}", 1, "full-width colon"),
        (f"topic: t\n{SEAT}    role：你好\n", 4, "full-width colon"),
        ("topic: t\nagents:\n  - name：甲\n", 3, "full-width colon"),
        ("topic: t\nagents:\n  - name：甲\n    role：乙\n", 3, "full-width colon"),
        ("topic：t\nagents：\n  - name：甲\n", 1, "full-width colon"),
        (f"topic: t\n{SEAT}\u3000\u3000role: r\n", 4, "full-width or no-break space"),
        (f"topic:\xa0t\n{SEAT}", 1, "no-break space follows"),
        (f"```yaml\ntopic: t\n{SEAT}```", 1, "Markdown fence"),
        (f"topic:t\n{SEAT}", 1, "space after its colon"),
        (f"{SEAT}topic: Tea: or coffee\n", 3, "quotes"),
        (f"{SEAT}topic: {{x}} and y\n", 3, "quotes"),
        (f"{SEAT}topic: *bold*\n", 3, "quotes"),
        (f'topic: "open\n{SEAT}', 1, "quote is not closed"),
        (f'{SEAT}topic: "C:\\users"\n', 3, "single quotes"),
        (f'{SEAT}topic: "\\UFFFFFFFF"\n', 3, "escapes"),
        ("topic: t\nagents: [{name: A}\nseed: 1\n", 2, "brackets"),
        (f"{SEAT}topic: a\x00b\n", 3, "U+0000"),
        (f"{SEAT}topic: &loop [*loop]\n", 3, "no finished &anchor"),
        (f"topic: t\n{SEAT}    <<: text\n", 4, "takes a mapping"),
    ],
)
def test_bad_yaml_gets_its_line_and_cause(refusal, text, line, words):
    message = refusal(text)
    assert message.startswith(f"s.yaml:{line}: ")
    assert words in message


@pytest.mark.parametrize(
    ("typed", "words"),
    [("：", "full-width colon"), (":\xa0", "follows the colon"), (":", "space after its colon")],
)
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# Mine\n\ntopic{}Tea  # or coffee\nagents:\n  - name: A\n", 3),
        ("# Mine\nname{}Tea\nenvironment:\n  env_type: basic\n", 2),
        ("environment:\n  env_type{}basic\n  max_turns: 2\n", 2),
        ("environment:\n  env_type: basic\nagents:\n  - name{}A\n    verbose: true\n", 4),
    ],
)
def test_a_mistyped_colon_is_blamed_and_not_the_line_after_it(refusal, text, line, typed, words):
    message = refusal(text.format(typed))
    assert message.startswith(f"s.yaml:{line}: ")
    assert words in message


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('{\n"topic": "t",\n}', 2, "comma"),
        ('{\n// note\n"topic": "t"}', 2, "no comments"),
        ('{\n"topic"： "t"}', 2, "plain punctuation"),
        ('{"topic": "t",\n"topic": "u"}', 2, "duplicate key"),
        ('{"topic": "t", "agents": [\n{"name": "A",\n"rol": ""}]}', 3, 'Did you mean "role"?'),
        ('{"topic": "t", "agents": [{"name": "A"}],\n"limits": {"cost": NaN}}', 2, '"cost"'),
        ('{"topic": "t", "agents": [{"name": "A"}],\n"seed": ' + "9" * 5000 + "}", 2, '"seed"'),
    ],
    ids=range(7),
)
def test_bad_json_gets_its_line_and_cause(refusal, text, line, words):
    message = refusal(text, "s.json")
    assert message.startswith(f"s.json:{line}: ")
    assert words in message


def test_aliases_may_not_blow_a_file_up(refusal):
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(9)]
    assert "aliases expand this file" in refusal("\n".join(["a0: &a0 lol", *levels]))


@pytest.mark.parametrize("name", ["s.json", "s.yaml"])
@pytest.mark.parametrize("depth", [60, 100_000])
def test_nesting_is_limited(refusal, name, depth):
    assert "nested more than 50" in refusal('{"topic": ' + "[" * depth + "]" * depth + "}", name)


def test_nesting_through_aliases_is_limited(refusal):
    levels = [f"x-{n + 1}: &a{n + 1} [*a{n}]" for n in range(60)]
    assert "nested more than 50" in refusal("\n".join(["x-0: &a0 a", *levels]))


def test_size_is_limited(refusal):
    assert "larger than 10 MB" in refusal(b"#" * 10_000_001)


@pytest.mark.parametrize("name", ["scenario.yml", "config.yaml", "only.json"])
def test_a_folder_gives_its_scenario(write, tmp_path, name):
    write('{"topic": "found", "agents": [{"name": "A"}]}', f"pack/{name}")
    write("{}", "pack/.hidden.json" if name == "only.json" else "pack/data.json")
    scenario = load("pack")
    assert (scenario.data["topic"], scenario.folder) == ("found", tmp_path.resolve() / "pack")


def test_a_folder_with_no_scenario_does_not_hide_a_bundled_one(write):
    write("notes", "debate/notes.txt")
    assert "remotely" in load("debate").data["topic"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("debat", 'Did you mean "debate"'),
        ("mine.yml", 'Did you mean "mine.yaml"'),
        ("", "one of: .*brainstorm"),
        ("two", "a.yaml, b.yaml"),
        ("none", "no YAML or JSON"),
        ("x" * 5000, "x"),
        ("a\0b", "no scenario"),
    ],
    ids=range(7),
)
def test_a_source_that_is_no_scenario_gets_a_hint(write, source, words):
    for name in ("mine.yaml", "two/a.yaml", "two/b.yaml", "none/notes.txt"):
        write("", name)
    with pytest.raises(InputError, match=words):
        load(source)
