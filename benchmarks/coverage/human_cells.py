"""The simulated studies: who rates, and on how many items."""

from benchmarks.coverage import human
from benchmarks.coverage.designs import Groups, Independent
from benchmarks.coverage.human import FIVE_POINTS, NEAR_THE_TOP, Judges, Panel, Participants, Voters

_YES_OR_NO = Panel("2 raters, yes or no", (0.0,), 0.8, 2, 2, leniency=0.15)
_RARE = Panel("2 raters, 5% say yes", (1.64,), 0.85, 2, 2)
_FIVE = Panel("3 of 8 raters, five points", FIVE_POINTS, 0.6, 8, 3)
_CEILING = Panel("2 raters, near the top", NEAR_THE_TOP, 0.8, 2, 2, leniency=0.1)
_CONTINUOUS = Panel("4 raters, continuous", (), 0.7, 4, 4)
_EXPERTS = Judges("3 raters", FIVE_POINTS, 3, 3, 0.4, 0.2)
_CROWD = Judges("3 of 20 raters for each output", FIVE_POINTS, 20, 3, 0.5, 0.3, matched=False)

LAYOUT = {
    human.AGREEMENT: (
        (_YES_OR_NO, Independent(20)),
        (_YES_OR_NO, Independent(1000)),
        (_RARE, Independent(100)),
        (Panel("3 raters, nearly always agreeing", (-0.5, 0.5), 0.995, 3, 3), Independent(40)),
        (Panel("2 of 6 raters, near chance", (-0.5, 0.3, 1.0), 0.1, 6, 2), Independent(150)),
        (_FIVE, Independent(15)),
        (_FIVE, Independent(300)),
        (_CEILING, Independent(100)),
        (_CONTINUOUS, Independent(8)),
        (_CONTINUOUS, Independent(100)),
        (Panel("2 new raters, continuous", (), 0.7, 2, 2, 0.4, True), Independent(50)),
        (Panel("3 new raters, five points", FIVE_POINTS, 0.6, 3, 3, 0.5, True), Independent(200)),
        (
            Panel("3 of 12 new raters, near the top", NEAR_THE_TOP, 0.8, 12, 3, 0.3, True),
            Independent(80),
        ),
        (_YES_OR_NO, Groups(12, 15, 0.4)),
        (_FIVE, Groups(30, 8, 0.4, spread=1.0)),
        (_CEILING, Groups(40, 10, 0.4)),
    ),
    human.RUBRIC: (
        (Judges("4 raters who are alike", FIVE_POINTS, 4, 2, 0, 0), Independent(15)),
        (_EXPERTS, Independent(30)),
        (_EXPERTS, Independent(300)),
        (_CROWD, Independent(100)),
        (Judges("1 of 6 raters for each item", FIVE_POINTS, 6, 1, 0.5, 0.3), Independent(100)),
        (Judges("2 of 8 raters, near the top", NEAR_THE_TOP, 8, 2, 0.4, 0.2), Independent(60)),
    ),
    human.PAIRWISE: (
        (Voters("3 systems, a vote for each prompt", 3, 1, 1000, 0, 0, ties=0), Independent(40)),
        (Voters("10 systems, 60 voters", 10, 80, 60, 0.6, 0.3, ties=0.5), Independent(13)),
        (Voters("4 systems, 5 voters", 4, 4, 5, 0.4, 0.5), Independent(100)),
        (Voters("4 systems, 20 voters", 4, 30, 20, 0.8, 0.4), Independent(6)),
        (Voters("8 systems, few votes", 8, 2, 15, 0.4, 0.3), Independent(60)),
    ),
    human.STYLE: (
        (human.Stylists("2 systems, 6 voters", 2, 3, 6, 0.4, 0.3), Independent(40)),
        (human.Stylists("4 systems, 40 voters", 4, 6, 40, 0.5, 0.3), Independent(100)),
    ),
    human.TASK: (
        (Participants("12 people between arms", 12, 20, False), Independent(20)),
        (Participants("90 people between arms", 90, 20, False), Independent(40)),
        (Participants("8 people in every arm", 8, 10, True), Independent(30)),
        (Participants("30 skilled people in every arm", 30, 8, True, 2.2), Independent(200)),
    ),
}
