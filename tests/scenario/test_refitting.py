import re

import pytest
from stagehand import babble, text_of

from folkmoot import Conversation, InputError
from folkmoot.scenario import bundled, from_data, load, refitting
from folkmoot.scenario.copying import copy_of
from folkmoot.scenario.importing import warn_once
from folkmoot.testing import ScriptedModel

SUBJECTS = {
    "brainstorm": "librar teenager 图书馆 中学生 学生",
    "classroom": (
        "physics ship steel nail sink float clay ferry heavy formula "
        "物理 轮船 铁钉 沉 浮 橡皮泥 渡船 公式"
    ),
    "consulting": "baker bakes 面包",
    "debate": "remote office commut staff software 远程 办公 通勤 上班 软件",
    "design-review": (
        "password email shop account engineer outage 密码 邮件 网店 账号 上线 运维 工程师"
    ),
    "evidence-debate": "medical admit rural campus workforce fictional 医学 招生 虚构",
    "feed": "centre cars 镇中心 汽车",
    "incident-drill": (
        "checkout release database query roll developer charged customer "
        "支付 版本 数据库 回滚 开发 扣款 顾客 故障"
    ),
    "judged-debate": "phone school pupil teacher parent 手机 学校 校长 家长 学生",
    "maths": "cinema ticket 电影院 儿童票",
    "meeting": (
        "to-do 1\\.0 feature developer tester stack platform project "
        "待办 功能 开发 测试 上线 技术选型 项目"
    ),
    "opinion": "library council Wrenfield 图书馆 青禾",
    "parliament": "heat summer doctor engineer treasurer money town 高温 医生 工程 会计 经费 钱",
    "software-team": "merge_ranges overlap 区间",
    "support-routing": "charge refund subscription billing 扣款 退款 退还 会员 账务",
    "town": (
        "harvest fair\\b apple bread nail cart baker smith coin Alder "
        "丰收 集会 苹果 烧饼 钉子 板车 铁匠 铜钱"
    ),
}
REFUSING = {
    "market": "town",
    "prisoners-dilemma": "debate",
    "public-goods": "parliament",
    "werewolf": "town",
    "24-game": "maths",
    "financial-report": "consulting",
}
TOPICS = {
    "en": ["Should homework be abolished?", "Which is the better pet, a cat or a dog?"],
    "zh": ["是否应该取消家庭作业？", "养猫好还是养狗好？"],
}
HOMEWORK, CHINESE = TOPICS["en"][0], TOPICS["zh"][0]


@pytest.fixture(autouse=True)
def warnings_come_again():
    warn_once.cache_clear()


def requests_of(source, **options):
    model = ScriptedModel(babble)
    with Conversation.from_file(source, model=model, seed=1, **options) as talk:
        result = talk.run()
        assert result.status == "finished"
        assert not [gap for gap in result.gaps if gap["cause"] == "no_sources"]
        return talk, [f"{text_of(request)}\n{request.schema}" for request in model.requests]


def old_words(name, prompts):
    words = SUBJECTS[name.removesuffix("-zh")].split()
    starts = (word if not word.isascii() else rf"\b{word}" for word in words)
    return set(re.findall("|".join(starts), "\n".join(prompts), re.IGNORECASE))


def copied(name, folder, *edits):
    for file, text in copy_of(name, None, folder / "mine.yaml").items():
        for old, new in edits if file.name == "mine.yaml" else ():
            assert old in text
            text = text.replace(old, new)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    return folder / "mine.yaml"


def test_every_bundled_scenario_is_covered_and_names_itself():
    names = [each.name for each in bundled()]
    assert {name.removesuffix("-zh") for name in names} == {*SUBJECTS, *REFUSING, "code-review"}
    assert [load(name).keys.based_on for name in names] == names


@pytest.mark.parametrize("kind", [0, 1], ids=["yes or no", "a choice"])
@pytest.mark.parametrize(("suffix", "language"), [("", "en"), ("-zh", "zh"), ("", "zh")])
@pytest.mark.parametrize("name", SUBJECTS)
def test_no_request_has_a_word_of_the_old_subject(name, suffix, language, kind):
    topic, few = TOPICS[language][kind], {"agents.0.count": 10} if name == "opinion" else {}
    talk, prompts = requests_of(name + suffix, topic=topic, overrides=few | {"embeddings": "none"})
    assert not old_words(name, prompts)
    assert all(topic in prompt for prompt in prompts[:2])
    assert not any("${" in prompt for prompt in prompts)
    assert talk.events[0].language == language
    if language == "zh":
        assert not any(agent.name.isascii() for agent in talk.agents)


@pytest.mark.parametrize("name", [*SUBJECTS, *(f"{name}-zh" for name in SUBJECTS)])
def test_with_its_own_topic_a_scenario_is_as_written(name):
    scenario = load(name)
    assert (
        scenario.amended(topic=f" {scenario.keys.topic}\n").data["agents"]
        == scenario.data["agents"]
    )
    assert old_words(name, [str(scenario.data)])


@pytest.mark.parametrize("suffix", ["", "-zh"])
@pytest.mark.parametrize(("name", "instead"), REFUSING.items())
def test_one_that_cannot_take_a_topic_says_what_to_use(name, instead, suffix):
    for change in ({"topic": HOMEWORK}, {"overrides": {"topic": CHINESE}}):
        with pytest.raises(InputError, match=f'cannot take this topic: .*"{instead}".*new --from'):
            Conversation.from_file(name + suffix, **change)


@pytest.mark.parametrize(
    ("name", "topic"), [("24-game", "1 3 4 6"), ("financial-report", "Larkspur's costs")]
)
def test_those_take_a_topic_of_their_own_kind(name, topic):
    assert load(name).amended(topic=topic).keys.topic == topic


def test_a_chinese_scenario_stays_chinese_and_a_set_language_wins():
    assert load("debate-zh").amended(topic=HOMEWORK).keys.language == "zh"
    english = load("debate").overridden({"language": "en", "topic": CHINESE})
    assert [seat.name for seat in english.keys.agents] == ["Chair", "Maya", "Tom"]


def test_the_sides_answer_the_new_question():
    yes, no, _ = Conversation.from_file("judged-debate", topic=HOMEWORK).agents
    assert yes.stance.startswith(f'Yes to "{HOMEWORK}"')
    assert no.stance.startswith(f'No to "{HOMEWORK}"')
    for name, place in (("judged-debate", 1), ("debate", 2), ("evidence-debate", 1)):
        agents = Conversation.from_file(name, topic="Is Pluto a planet?").agents
        assert agents[place].stance == 'The answer to "Is Pluto a planet?" is no.'


def test_a_second_topic_leaves_nothing_of_the_first():
    twice = load("debate").amended(topic=HOMEWORK).amended(topic=TOPICS["zh"][1])
    assert twice.data == load("debate").amended(topic=TOPICS["zh"][1]).data


@pytest.mark.parametrize("topic", [HOMEWORK, CHINESE])
def test_what_the_caller_has_set_is_kept(topic):
    changes = {
        "agents.Project Manager.role": "You are the head.",
        "agents.Tester.temperature": 1.5,
        "protocol.agenda": ["One item"],
    }
    talk, prompts = requests_of("meeting", topic=topic, overrides=changes)
    assert (talk.agents[0].name, talk.agents[0].role) == ("Project Manager", "You are the head.")
    assert talk.agents[2].temperature == 1.5
    assert talk.messages[0].speaker == "Project Manager"
    assert "One item" in prompts[0]
    assert old_words("meeting", prompts) == {"Project"}


def test_seats_that_were_added_removed_or_reordered_keep_their_parts():
    data = load("judged-debate").data
    priya, daniel, judge = data["agents"]
    seats = [judge, {"name": "Kim", "role": "You doubt both."}, daniel | {"name": "Dan"}, priya]
    talk, prompts = requests_of(from_data(data | {"agents": seats}), topic=CHINESE)
    assert [agent.name for agent in talk.agents] == ["评委", "Kim", "Dan", "正方"]
    assert not old_words("judged-debate", prompts)


def test_a_workflow_whose_route_was_edited_still_runs_in_chinese():
    _, prompts = requests_of("design-review", topic=CHINESE, overrides={"protocol.steps.2": None})
    assert not old_words("design-review", prompts)


def test_a_file_of_your_own_is_left_alone():
    data = {key: value for key, value in load("debate").data.items() if key != "based_on"}
    assert from_data(data).amended(topic=CHINESE).data == data | {"topic": CHINESE}


def test_a_stored_run_is_never_refitted(tmp_path, monkeypatch):
    options = {"store": tmp_path / "runs.db", "model": ScriptedModel(babble)}
    Conversation.from_file("meeting", topic=CHINESE, **options).run(max_turns=2)
    monkeypatch.setattr(refitting, "original", None)
    talk = Conversation.open(overrides={"agents.0.temperature": 1}, **options)
    assert talk.run().status == "finished"
    assert talk.replay() is None


def test_the_evidence_debate_says_how_to_bring_documents_and_then_requires_them(tmp_path, caplog):
    Conversation.from_file("evidence-debate", topic=HOMEWORK)
    assert "--set documents=FOLDER" in caplog.text
    (tmp_path / "study.md").write_text("Homework helps older pupils.")
    own = load("evidence-debate").overridden({"topic": HOMEWORK, "documents": str(tmp_path)})
    assert (own.keys.evidence, own.topic_advice) == ("required", ())
    assert not any(seat.documents for seat in own.keys.agents)


@pytest.mark.parametrize("name", [each.name for each in bundled()])
def test_a_copy_has_all_that_it_needs(name, tmp_path):
    file = copied(name, tmp_path)
    assert load(file).data == load(name).data
    values = dict.fromkeys(load(name).keys.vars, "")
    assert Conversation.from_file(file, vars=values).topic == load(name).keys.topic


def test_a_copy_with_a_new_topic_keeps_what_was_edited_and_says_so(tmp_path, caplog):
    topic = "Should schools ban phones for the whole school day?", HOMEWORK
    role = (
        "You are a parent who thinks children learn self-control only by practising it.",
        "Grumble.",
    )
    talk, prompts = requests_of(copied("judged-debate", tmp_path, topic, role))
    assert talk.agents[1].role == "Grumble."
    assert not old_words("judged-debate", prompts)
    assert 'remove its line "based_on"' in caplog.text


def test_a_copy_keeps_the_users_documents_and_drops_the_fictional_ones(tmp_path):
    file = copied(
        "evidence-debate", tmp_path, ("Should medical schools admit more students?", HOMEWORK)
    )
    (tmp_path / "evidence/en/for/mine.md").write_text("Homework helps older pupils.")
    assert [seat.documents for seat in load(file).keys.agents] == [
        ["evidence/en/for/mine.md"],
        None,
        None,
    ]


def test_a_copy_that_cannot_take_its_new_topic_says_how_to_go_on(tmp_path):
    with pytest.raises(InputError, match=r'mine.yaml:3: .*remove its line "based_on"'):
        load(copied("market", tmp_path, ("sacks of flour", "eggs")))
    free = copied("market", tmp_path, ("sacks of flour", "eggs"), ("based_on", "# based_on"))
    assert "eggs" in load(free).keys.topic
