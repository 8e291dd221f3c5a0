import pytest

from folkmoot import Conversation
from folkmoot.scenario import from_data, load
from folkmoot.testing import ScriptedModel

FILE = "topic: t\nagents:\n  - personas: p.csv\n    role: You are {age}. {about}\n"
TABLE = 'name,age,about\nAda,30,"Tea, mostly"\n李雷,41,"喜欢喝茶\n也喜欢下棋"\n'
SAVED = {
    "plain": TABLE.encode(),
    "mark and CRLF": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 tabs": TABLE.replace(",", "\t").replace("\t ", ", ").encode("utf-16"),
    "GB18030": TABLE.encode("gb18030"),
    "semicolons": TABLE.replace(",", ";").replace("; ", ", ").encode(),
    "sep": ("sep=|\n" + TABLE.replace(",", "|").replace("| ", ", ")).encode(),
    "title": ("Our people,2031,draft\n,,\n" + TABLE + ",,\n\n").encode(),
    "empty columns": (
        ',name,,age,about,\n,Ada,,30,"Tea, mostly",\n,李雷,,41,"喜欢喝茶\n也喜欢下棋",\n'
    ),
    "spaces": TABLE.replace("name,age,about", " name , age,about\xa0").encode(),
}


def seats(file):
    return load(file).options()["agents"]


@pytest.mark.parametrize("form", SAVED)
def test_a_table_is_read_as_spreadsheets_save_it(write, form):
    write(SAVED[form], "p.csv")
    ada, lei = seats(write(FILE))
    assert (ada.name, ada.role, lei.name) == ("Ada", "You are 30. Tea, mostly", "李雷")
    assert lei.traits == {"name": "李雷", "age": "41", "about": "喜欢喝茶\n也喜欢下棋"}


def test_a_name_gets_plain_spaces(write):
    write('name,age,about\n"Ada\xa0B.\nMoss",1,x', "p.csv")
    assert seats(write(FILE))[0].name == "Ada B. Moss"


def test_columns_fill_names_stances_and_memories_and_count_takes_the_first(write):
    write("Job\n{n} cook\nnurse\nsmith\n", "in/p.csv")
    text = """
        topic: t
        agents:
          - personas: p.csv
            count: 2
            name: P{n}
            role: 'Reply as {"job": 1}'
            stance: A {job}
            traits: {town: Ely}
            memory: {long_term: "p{n}"}
        """
    first, second = seats(write(text, "in/s.yaml"))
    assert (first.stance, first.role) == ("A {n} cook", 'Reply as {"job": 1}')
    assert (second.name, second.memory.long_term) == ("P2", "p2")
    assert second.traits == {"town": "Ely", "Job": "nurse"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("Title\nname,ages,about\nA,1,x", 's.yaml:4: p.csv:2: there is no column "age". Did you'),
        ('name,age,about\nA,1,"x\ny"\na,2,z', 'p.csv:4: "a" is also the name at p.csv:2'),
        ("name,age,about\nA,1,x\n,2,z", "s.yaml:3: p.csv:3: a name must be some text"),
        ("who,age,about\nA,1,x", 'p.csv:1: there is no column "name"'),
        ("name,age,about,Age\nA,1,x,2", 'p.csv:1: two columns are called "Age"'),
        ("name,age,about\nA,1,x,y", 'p.csv:2: "y" is beyond the last header'),
        ("name,age,about\nA,1,x\nSource: me,,", "p.csv:3: this row has one cell"),
        ('name,age,about\nA,1,"x\nB,2,y', "quotation marks, from line 2"),
        ("name,age,about\nA,1,x\nTotal,1,", "p.csv:3: this row is a total"),
        ("name,age,about\n", "a row for each seat"),
        (b"PK\x03\x04", "is a workbook"),
        (None, "s.yaml:3: p.csv cannot be read"),
    ],
)
def test_a_bad_table_is_refused_at_its_line(write, refusal, table, message):
    if table:
        write(table, "p.csv")
    assert message in refusal(FILE)


def test_a_table_must_fit_the_rest_of_the_file(write, refusal):
    write(TABLE, "p.csv")
    assert refusal(FILE + "    count: 3") == 's.yaml:5: "count" is 3, but p.csv has 2 rows.'
    twice = FILE.replace("agents:", "agents:\n  - name: 李雷")
    assert refusal(twice).startswith("s.yaml:4: p.csv:3: two seats are called")


def test_a_run_holds_its_rows(write, tmp_path):
    write(TABLE, "p.csv")
    model = ScriptedModel(lambda request: f"Point {request.seed}.")
    with Conversation.from_file(write(FILE), model=model, store="runs.db") as talk:
        talk.step()
    (tmp_path / "p.csv").unlink()
    with Conversation.open(store="runs.db", model=model) as talk:
        assert talk.run().status == "finished"
    assert "You are 41." in model.requests[-1].turns[0].text


def test_a_count_of_zero_makes_no_seats():
    seats = [{"name": "Ann"}, {"name": "Bot {n}", "count": 0}]
    agents = from_data({"topic": "t", "agents": seats}).options()["agents"]
    assert [agent.name for agent in agents] == ["Ann"]
