import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from folkmoot.citations.checking import check_citations
from folkmoot.core.passages import Citation, Passage

AUDIT = (
    "The ﬁrst audit found that weekday ridership rose by 12.5 percent in 2023, to 8,400 trips.\n"
    "The experi-\nment did not re\u00adduce congestion on the city's two bridges. It is impossible "
    'to know why. Margins moved by -3 points, and the 12" pipe burst in May. The mayor called it '
    '"a fine start" on the day, and the riders\' union agreed with her.'
)
SOURCES = {
    "S1": Passage(AUDIT, "audit.pdf", "p. 3", 0),
    "S2": Passage("Drivers reported fewer conflicts at the door.", "drivers.md", "line 1", 0),
    "S3": Passage("客流量增长了 12.5%，免费乘车并没有减少大桥上的拥\n堵。", "审计.pdf"),
    "S4": Passage("야간 버스는 일주일에 승객 1,240명을 태웠다고 한다.", "보고서.txt"),
    "S5": Passage("The [river](https://example.org/r) floods[12] in **most** years.", "river.md"),
}
TRUE, FALSE = "ridership rose by 12.5 percent", "ridership rose by 21.5 percent"


def statuses(text, sources=SOURCES):
    return " ".join(f"{each.source}:{each.status}" for each in check_citations(text, sources))


def test_a_citation_says_what_was_quoted_and_where_it_is():
    span = AUDIT.index(TRUE), AUDIT.index(TRUE) + len(TRUE)
    assert check_citations(f'So "{TRUE}" [S1].', SOURCES) == (
        Citation("S1", "verified", TRUE, "audit.pdf", "p. 3", span, AUDIT.partition("\n")[0]),
    )


def test_a_made_up_observation_an_unknown_source_and_an_altered_quote_are_flagged():
    reply = (
        'Observation: the search returned "free buses pay for themselves" [S7]. '
        f'Costs fell [S9]. The audit says "{FALSE}" [S1].'
    )
    assert statuses(reply, {"S1": SOURCES["S1"]}) == "S7:unknown S9:unknown S1:misquoted"


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        ("[S1, S2]", "S1 S2"),
        ("[S2][S1]", "S2 S1"),
        ("[S1-S3]", "S1 S2 S3"),
        ("[S1–3; S5]", "S1 S2 S3 S5"),
        ("【S1、S2】", "S1 S2"),
        ("［Ｓ１］", "S1"),
        ("(S1) and （S2）", "S1 S2"),
        ("[S1, p. 3]", "S1"),
        ("[S1, pages 3-4]", "S1"),
        ("[S1: audit.pdf]", "S1"),
        ("[Source: S1 and S2]", "S1 S2"),
        (r"\[S1\]", "S1"),
        ("([S1]) then [S1]", "S1 S1"),
        ("[S1-S99999]", "S1 S99999"),
        ("S1, [S1x], (S3 buckets), [US1], [1], f(s1)", ""),
        ("`rows[S1]`\n```python\nx = y[S1]\n```\n[S2]", "S2"),
        ("~~~\n[S1]\n```\n[S1]", ""),
    ],
)
def test_labels(written, labels):
    assert [each.source for each in check_citations(written, SOURCES)] == labels.split()


def test_with_no_sources_only_square_brackets_cite():
    assert statuses("Take the train (S1). It is quick [S2].", {}) == "S2:unknown"


FRAMES = [
    *(f"It says {marks[0]}{{}}{marks[1]} [S1]." for marks in ['""', "“”", "''", "‘’", "「」"]),
    *(f"It says {marks[0]}{{}}{marks[1]} [S1]." for marks in ["『』", "«»", "»«", "„“", "＂＂"]),
    "« {} » [S1]",
    '"{}." [S1]',
    '"{}." [S1] That settles it.',
    '"{}," the audit says [S1].',
    '"{}", according to the audit (S1).',
    '"{}," says Dr. Okafor [S1].',
    '"{}" last year [S1].',
    '"{}" (p. 3) [S1]',
    '"{}"\n— [S1]',
    '**"{}"** [S1]',
    '"*{}*"[S1]',
    '"... {} ..."[S1]',
    'The audit says "{} [S1]."',
    '[S1] says "{}".',
    '[S1] clearly states that "{}".',
    'According to [S1], "{}".',
    'As [S1] puts it: "{}"',
    '[S1]: "{}"',
    'The audit [S1] concludes:\n\n> "{}"',
    "根据【S1】，“{}”。",
    '报告指出"{}"［Ｓ１］。',
    '보고서는 "{}"라고 밝혔다 [S1].',
    'You said "nobody rides these buses", but "{}" [S1].',
    "It's the city's own finding, from the '90s on: '{}' [S1].",
    '"{}" and "did not reduce congestion" [S1].',
    '"I am sure of it, for the audit says “{}” [S1]. Vote yes."',
]


@pytest.mark.parametrize("frame", FRAMES)
def test_a_quotation_is_checked_however_it_is_framed(frame):
    assert statuses(frame.format(TRUE)) == "S1:verified"
    assert statuses(frame.format(FALSE)) == "S1:misquoted"


@pytest.mark.parametrize(
    ("quote", "label"),
    [
        ("the FIRST  audit found", "S1"),
        ("ｒｏｓｅ ｂｙ １２．５ percent", "S1"),
        ("The experiment did not reduce congestion on the city’s two bridges", "S1"),
        ("in 2023, to 8400 trips", "S1"),
        ("ridership **rose** by _12.5_ percent", "S1"),
        ("weekday ridership rose ... to 8,400 trips", "S1"),
        ("The first audit […] weekday ridership rose", "S1"),
        ("[W]eekday ridership [on buses] rose by 12.5 percent [sic]", "S1"),
        ("[Free travel] did not reduce congestion on [the] two bridges", "S1"),
        ("did not reduce congestion on the city's two bridge[s]", "S1"),
        ("moved by −3 points", "S1"),
        ('the 12" pipe burst in May', "S1"),
        ("The mayor called it 'a fine start' on the day", "S1"),
        ('The mayor called it "a fine start" on the day', "S1"),
        ("客流量增长了１２．５％,免费乘车", "S3"),
        ("并没有减少大桥上的拥堵", "S3"),
        ("客流量增长了……并没有减少", "S3"),
        ("일주일에 승객 1,240명을 태웠다", "S4"),
        ("The river floods in most years", "S5"),
    ],
)
def test_setting_is_overlooked(quote, label):
    assert statuses(f'"{quote}" [{label}]') == f"{label}:verified"


def test_an_apostrophe_does_not_end_a_quotation():
    assert statuses("'and the riders' union agreed with her' [S1]") == "S1:verified"
    assert statuses("'and the riders' union argued with her' [S1]") == "S1:misquoted"


@pytest.mark.parametrize(
    ("quote", "label"),
    [
        ("ridership rose by 125 percent", "S1"),
        ("ridership rose by 1.25 percent", "S1"),
        ("ridership rose by 12", "S1"),
        ("5 percent in 2023", "S1"),
        ("in 2023, to 8.400 trips", "S1"),
        ("percent in 2023, to 8", "S1"),
        ("Margins moved by 3 points", "S1"),
        ("3 points, and the", "S1"),
        ("rose by -12.5 percent", "S1"),
        ("weekday ridership fell by 12.5 percent", "S1"),
        ("The experiment did reduce congestion", "S1"),
        ("The experiment did ... reduce congestion", "S1"),
        ("The experiment [helped] reduce congestion", "S1"),
        ("weekday ridership [never] rose by", "S1"),
        ("ridership rose by [50] percent", "S1"),
        ("possible to know why", "S1"),
        ("did not reduce congestion ... ridership rose by", "S1"),
        ("The first audit […] did not reduce congestion", "S1"),
        ("fewer conflicts at the door", "S1"),
        ("buses cure every known disease", "S1"),
        ("免费乘车减少大桥上的拥堵", "S3"),
        ("免费乘车……减少大桥上的拥堵", "S3"),
        ("客流量增长了125%", "S3"),
        ("일주일에 승객 2,240명을 태웠다", "S4"),
    ],
)
def test_a_change_of_substance_is_not(quote, label):
    assert statuses(f'"{quote}" [{label}]') == f"{label}:misquoted"


@pytest.mark.parametrize(
    "text",
    [
        "Ridership went up by about an eighth [S1].",
        "The city's buses aren't empty, and the riders' union says it's so [S1].",
        "Get 'em on board, as in the '90s, say the riders' [S1].",
        'A 12" pipe and then another of 14" [S1].',
        'The "experiment" worked [S1].',
        'It was no "silver bullet" [S1].',
        'It was hardly a "cure for all ills" [S1].',
        'This is the so-called "war on the private car" [S1].',
        'See "Free Fares in the Harbour District" [S1].',
        'Your "free lunch for everyone" plan left the bridges jammed [S1].',
        f'Bo said "{FALSE}". The audit has a lower figure [S1].',
        f'Bo said "{FALSE}." Ridership rose less [S1].',
        f'Bo said "{FALSE}." [S1] gives a lower figure.',
        f'Bo said "{FALSE}", but it rose less [S1].',
        f'Bo said "{FALSE}"; it rose less [S1].',
        f'Bo said "{FALSE}" and [S1] shows a lower figure.',
        f'"{FALSE}" is wrong according to [S1].',
        f'My opponent\'s "{FALSE}" overstates the audit [S1].',
        f'Ridership rose a little [S1], so "{FALSE}" goes too far.',
        f'[S1] contradicts the claim that "{FALSE}".',
        f'Ridership rose [S1]. "{FALSE}" is what Bo told us.',
        f'"{FALSE}"\n\n[S1] is my source.',
        '"Ridership went up by an eighth, and the bridges are still full [S1]."',
        "对方说“客流量下降了一半以上”，但审计结果相反【S1】。",
        "所谓“免费的午餐人人有份”【S1】并不存在。",
        "这就是“免费公交”【S1】。",
        '상대는 "승객이 절반으로 줄었다"고 했지만 실제로는 늘었다 [S1].',
    ],
)
def test_an_honest_paraphrase_is_never_misquoted(text):
    assert statuses(text) == "S1:paraphrased"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"{1}" [S2, S1, S9]', "S2:paraphrased S1:verified S9:unknown"),
        ('"{1}" [S1] [S2]', "S1:verified S2:paraphrased"),
        ('"{0}" [S1][S2]', "S1:misquoted S2:misquoted"),
        ('"{1}" and "{2}" [S1, S2]', "S1:verified S2:verified"),
        ('"{1}" [S1] "{2}" [S2]', "S1:verified S2:verified"),
        ('"{1}" [S2], "{2}" [S1]', "S2:misquoted S1:misquoted"),
        ('"{1}" [S1] and "{0}" [S2]', "S1:verified S2:misquoted"),
        ('[S1] says "{1}" and [S2] says "{2}"', "S1:verified S2:verified"),
        ('[S1] "{1}"\n[S2] "{2}"', "S1:verified S2:verified"),
        ('[S1] "{0}"\n[S2] "{2}"', "S1:misquoted S2:verified"),
        ('"{1}" [S1], and drivers are happier [S2]', "S1:verified S2:paraphrased"),
    ],
)
def test_each_quotation_goes_with_its_own_label(text, expected):
    assert statuses(text.format(FALSE, TRUE, "fewer conflicts at the door")) == expected


@pytest.mark.parametrize("second_start", [11, 19, 20])
def test_a_quotation_may_cross_into_a_neighbour_that_was_shown(second_start):
    whole = "Fares were removed. Ridership rose at once. Nobody had expected that."
    first = Passage(whole[:19], "a.txt", start=0)
    second = Passage(whole[second_start:], "a.txt", start=second_start)
    both = {"S1": first, "S2": second}
    quote = '"Fares were removed. Ridership rose"'
    assert check_citations(f"{quote} [S1]", both)[0].span == (0, 19)
    assert statuses(f"{quote} [S2]", both) == "S2:verified"
    assert statuses(f"{quote} [S1]", {"S1": first}) == "S1:misquoted"
    assert statuses('"Nobody had expected that" [S1]', both) == "S1:misquoted"
    elsewhere = Passage(second.text, "b.txt", start=second_start)
    assert statuses(f"{quote} [S1]", {"S1": first, "S2": elsewhere}) == "S1:misquoted"


def test_passages_with_a_word_between_them_do_not_adjoin():
    sources = {"S1": Passage("There is", "a", start=0), "S2": Passage("real gain", "a", start=12)}
    assert statuses('"There is real gain" [S1]', sources) == "S1:misquoted"


WORDS = re.findall(r"\S+", "office fare 12.5 city's traffic well-known 8,400 levy -3 café 40% ride")


def typeset(words, rng):
    """The words as a PDF might give them."""
    pieces = []
    for word in words:
        if word.isalpha() and rng.random() < 0.3:
            word = word[:2] + rng.choice(["-\n", "\u00ad"]) + word[2:]
        pieces.append(word.replace("fi", "ﬁ") + rng.choice([" ", "  ", "\n", "\u00a0"]))
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(10))
def test_any_run_of_words_is_verified_and_any_change_to_it_is_not(seed):
    rng = random.Random(seed)
    for _ in range(30):
        words = rng.choices(WORDS, k=40)
        sources = {"S1": Passage(typeset(words, rng), "a.pdf")}
        start = rng.randrange(30)
        quoted = words[start : start + rng.randint(6, 10)]
        opening, closing = rng.choice(['""', "“”", "「」", "«»"])
        case = rng.choice([str, str.upper])
        honest = f"I read: {opening}{case(' '.join(quoted))}{closing} [S1]."
        assert statuses(honest, sources) == "S1:verified", (honest, sources)
        quoted[rng.randrange(len(quoted))] = rng.choice(["not", "125", "1.25", "8.400", "40$"])
        altered = f"I read: {opening}{' '.join(quoted)}{closing} [S1]."
        assert statuses(altered, sources) == "S1:misquoted", (altered, sources)


PIECES = [*"\"'“”‘’「」«»[]().…`\n -1ß²", "[S1]", "(S2)", "says", TRUE, "拥堵", "\ue000", "\ud800"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_citations_that_hold_together(text):
    for citation in check_citations(text, SOURCES):
        assert (citation.span is not None) == (citation.status == "verified")
        if citation.span:
            assert 0 <= citation.span[0] < citation.span[1] <= len(SOURCES[citation.source].text)
        if citation.quote:
            assert re.search("[\"'“”‘’「」«»]", text)


@pytest.mark.parametrize(
    "unit", ['"', "“", "[", "[S1", "[S1,", "a`", "'a ", '1" ', "...", " ", "[S1]", '"a b c" [S1] ']
)
def test_hostile_text_is_got_through(unit):
    text = unit * (20_000 // len(unit)) + f'\n\nSo "{TRUE}" [S1]'
    assert check_citations(text, SOURCES)[-1].status == "verified"
