from statistics import fmean

from grader.checks import Text, after, cases, expect


@cases([[3, 5, 10], [0.5]], {Text("drei Zahlen", "three numbers"): [1, 2, 6]})
def test_ordinary(student, case):
    """Right for positive numbers.

    Stimmt für positive Zahlen.
    """
    expect(student.mean(case), fmean(case))


@after("ordinary")
@cases([[-7, 2, -1]], {Text("einen negativen Mittelwert", "a negative mean"): [-4, 2]})
def test_negative(student, case):
    """Right for negative numbers.

    Stimmt für negative Zahlen.
    """
    expect(student.mean(case), fmean(case))
