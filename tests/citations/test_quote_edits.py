"""Brackets, ellipses and framing cannot pass off words that the source does not hold."""

import pytest

from folkmoot import Passage
from folkmoot.citations.checking import check_citations
from folkmoot.text.authorship import quoted

FELL = "Ridership fell by 12.5 percent in the city."
ROSE = "Ridership rose by 12.5 percent."
TRUE = "Ridership rose by 12.5 percent"


def status(source, speech):
    sources = {"S1": Passage(source, "a.md"), "S2": Passage("Crime fell by half.", "b.md")}
    return " ".join(each.status for each in check_citations(speech, sources))


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        (FELL, "Ridership [rose] by 12.5 percent"),
        (FELL, "Ridership [leapt] by 12.5 percent"),
        (FELL, "Ridership [Rose] by 12.5 percent"),
        (FELL, "[Ridership rose] by 12.5 percent"),
        (FELL, "[Ridership soared] by 12.5 percent"),
        (FELL, "Ridership [leapt] ... by 12.5 percent"),
        (FELL, "Ridership fell by [95 percent]"),
        (FELL, "Ridership fell by 12.5 percent [and then doubled]"),
        ("The loss was 5 million dollars.", "The loss was 5 [billion] dollars"),
        ("The loss was 5 million dollars.", "The loss was 5 [billion]"),
        ("The loss was 5 million dollars.", "The loss was 5 ... dollars"),
        ("The loss was 5 dollars a head.", "The loss was 5 [million] dollars"),
        ("The system is insecure against attack.", "The system is [s]ecure against attack"),
        ("The system is insecure against attack.", "[s]ecure against attack by anyone"),
        ("The system is secure against attack.", "The system is [in]secure against attack"),
        ("We saw an increase in theft.", "We saw a[] [de]crease in theft"),
        ("There is hope for the town.", "There is hope[less] for the town"),
        ("The new drug is lethal.", "The new drug is [wonderful]"),
        ("Arsenic is lethal for young children.", "[The drug is gentle] for young children"),
        ("Fares were paid by Ada in May.", "Fares were paid by [Bo] in May"),
        ("Ridership rose last year.", "Ridership rose [by 95 percent] last year"),
        ("客流量下降了百分之十二。", "客流量[上升]了百分之十二"),
        *(
            (f"Costs fell{link}evenue rose by 40 percent.", "Costs ... rose by 40 percent")
            for link in [". R", "; r", ", but r", " and r", " while r", ", r", ".\n\nR"]
        ),
        ("Costs fell. Revenue, however, rose by 40 percent.", "Costs ... rose by 40 percent"),
        ("Costs fell. Pay was up. It rose by 40 percent.", "Costs ... rose by 40 percent"),
        ("Sales rose by 5 percent and costs by 40 percent.", "Sales rose ... by 40 percent"),
        ("The drug is safe. Arsenic is lethal for children.", "The drug is safe ... for children"),
        ("The drug is lethal. Water is safe.", "The drug is ... safe"),
        ("The drug has not been shown to be safe.", "The drug ... safe"),
        ("The drug has not been shown, in any trial, to be safe.", "The drug ... safe"),
        ("The new drug may cause cancer.", "The new drug ... cause cancer"),
        ("成本下降，收入增长了40%。", "成本……增长了40%"),
        ("成本不变。收入增长了40%。", "成本……增长了40%"),
        ("Net income was (500) dollars.", "Net income was 500 dollars"),
        ("Net income was (500) dollars.", "500 dollars"),
        ("Net income was ($1,500).", "Net income was $1,500"),
        ("Net income was -$500.", "Net income was $500"),
        ("Net income was 500 dollars.", "Net income was (500) dollars"),
        ("The dose was 5 mg.", "The dose was > 5 mg"),
        ("The dose was\n> 5 mg.", "The dose was 5 mg"),
    ],
)
def test_an_edit_that_changes_the_meaning_is_misquoted(source, quote):
    assert status(source, f'"{quote}" [S1]') == "misquoted"


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("So the levy pays for it.", "[T]he levy pays for it"),
        ("Then she cut the fares.", "Then [Mayor Okafor] cut the fares"),
        ("It rose by 12.5 percent.", "[Ridership] rose by 12.5 percent"),
        ("It rose by 12.5 percent.", "[Weekday bus use] rose by 12.5 percent"),
        ("In May it rose by 12.5 percent.", "In May [ridership] rose by 12.5 percent"),
        ("In May this scheme paid off.", "In May [free travel] paid off"),
        ("In May the agency cut the fares.", "In May the [MTA] cut the fares"),
        ("In May Okafor cut the fares.", "In May [Mayor Okafor] cut the fares"),
        ("The mayor spoke to them.", "The mayor spoke to [the drivers]"),
        ("We audited 2023. Fares fell that year.", "Fares fell [in 2023]"),
        ("Fares are increasing in every town.", "Fares [were] increas[ed] in every town"),
        ("The levy pays for the buses.", "The levy pay[s] for the buses [emphasis added]"),
        ("该市去年说它增长了12.5%。", "去年说[客流量]增长了12.5%"),
        ("Ridership, which was low, rose by 5 percent.", "Ridership ... rose by 5 percent"),
        ("The drug, although costly, is safe.", "The drug ... is safe"),
        ("Buses in Leeds and York are free.", "Buses ... are free"),
        ("Use rose in Leeds and York by 5 percent.", "Use rose ... by 5 percent"),
        ("Use rose by 5 percent and then fell again.", "Use rose ... then fell again"),
        ("Costs fell in May. They rose in June.", "Costs ... rose in June"),
        ("Fares went. Much was said. Ridership rose.", "Fares went. ... Ridership rose"),
        ("Use rose a lot. Drivers saw fewer fights.", "Use rose a lot ... fewer fights"),
        ("Fares were cut. Much was said. In May, use rose.", "Fares were cut ... use rose"),
        ("Net income was (500) dollars.", "Net income was (500) dollars"),
        ("Net income was (500) dollars.", "Net income was -500 dollars"),
        ("Okafor (2023) found a rise.", "Okafor, 2023, found a rise"),
        ("The dose was\n> 5 mg.", "The dose was > 5 mg"),
        ("> The levy pays\n> for the buses.", "The levy pays for the buses"),
    ],
)
def test_an_honest_edit_is_verified(source, quote):
    assert status(source, f'"{quote}" [S1]') == "verified"


@pytest.mark.parametrize(
    "source",
    [
        "Ridership rose\nby a lot.",
        "Ridership rose by\r\n12.5 percent.",
        "The experi-\nment worked.\n\nIt was cheap.",
        "She wrote:\n> The levy pays\n> for the buses.",
        "客流量增长了\n很多很多。",
    ],
)
def test_a_quotation_may_copy_the_prompts_marks(source):
    for words in (quoted(source), quoted(source)[2:]):
        assert status(source, f'"{words}" [S1]') == "verified"


@pytest.mark.parametrize(
    ("frame", "true", "false"),
    [
        ('Ridership rose by "{}" [S1].', "12.5 percent", "95 percent"),
        ('The audit says "{}" [S1].', "ridership rose", "ridership fell"),
        *(
            (frame, TRUE, "Ridership fell by 95 percent")
            for frame in [
                '"{}" [S1] shows that it did not fail.',
                '"{}," [S1] says.',
                'Your own audit says "{}", see [S1].',
                'My opponent\'s report says "{}" [S1].',
            ]
        ),
        *(
            (frame, "rose by 12.5", "theft went away")
            for frame in [
                f'[S1] says "{TRUE}". It adds, "{{}}".',
                f'[S1] says "{TRUE}." The audit also notes that "{{}}".',
                f'[S1] says "{TRUE}" and "{{}}".',
                f'[S1] says "{TRUE}", and adds "{{}}".',
                f'"{TRUE}" [S1]. It goes on to say: "{{}}".',
                f'"{TRUE}" [S1]. It adds "{TRUE}". It also says "{{}}".',
                '[S1] is about buses. It says "{}".',
                f"[S1]指出“{TRUE}”。它还说“{{}}”。",
            ]
        ),
    ],
)
def test_an_invented_quotation_is_misquoted_however_it_is_tied_to_its_label(frame, true, false):
    assert status(ROSE, frame.format(true)) == "verified"
    assert status(ROSE, frame.format(false)) == "misquoted"


@pytest.mark.parametrize(
    ("speech", "expected"),
    [
        (f'[S1] says "{TRUE}". It adds, "crime fell by half" [S2].', "verified verified"),
        (f'[S1] says "{TRUE}". Bo adds, "theft went away".', "verified"),
        (f'[S1] says "{TRUE}". Bo has a memo. It says "theft went away".', "verified"),
        ('Bo said "Ridership rose by 95 percent", [S1] shows less.', "paraphrased"),
        ('Your "95 percent" [S1] is too high.', "paraphrased"),
        ('They named it "Vision 2030" [S1].', "paraphrased"),
    ],
)
def test_anothers_words_are_not_held_against_the_source(speech, expected):
    assert status(ROSE, speech) == expected


LIST = "It is not approved for:\n- payroll\n- storing cardholder data"


@pytest.mark.parametrize(
    ("source", "speech", "verdict"),
    [
        ("Zeta failed the penetration test.", '"[Acme] failed the penetration test"', "misquoted"),
        ("It failed the penetration test.", '"[Acme] failed the penetration test"', "verified"),
        ("Acme failed the audit.", '"[Acme Ltd] failed the audit"', "verified"),
        ("The fee is $5 million a year.", '"The fee is $5"', "misquoted"),
        ("The fee is $5 million a year.", '"The fee is $5" million', "verified"),
        (LIST, 'It is fine for "storing cardholder data"', "misquoted"),
        (LIST, 'It is not for "storing cardholder data"', "verified"),
        ("Reasons not to buy:\n- the cost is too high", '"the cost is too high"', "verified"),
        ("With no downtime Acme moved the data.", '"Acme moved the data"', "verified"),
    ],
)
def test_a_quotation_keeps_its_subject_its_scale_and_its_lists_heading(source, speech, verdict):
    assert status(source, f"{speech} [S1].") == verdict
