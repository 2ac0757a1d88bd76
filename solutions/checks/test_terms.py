"""Five terms and seven descriptions."""

from grader.checks import About, Student, Text, forms, require
from solutions.checks.models import LAB

FORM = forms.Matching(list(LAB.terms), "abcdefg")
ABOUT = About(
    revisit=Text(
        "wovon jede Größe die Wahrscheinlichkeit ist und was dabei als gegeben gilt.",
        "what each quantity is the probability of, and what it takes as given.",
    ),
    explanation=Text(
        "Alpha und Beta sind Wahrscheinlichkeiten von Beobachtungen: Alpha gemeinsam mit dem "
        "Zustand, Beta gegeben den Zustand. Erst das Normieren ergibt Verteilungen über Zustände.",
        "Alpha and beta are probabilities of observations: alpha jointly with the state, beta "
        "given the state. Only normalising yields distributions over states.",
    ),
    forms={"terms": FORM},
)


def try_on(student: Student, term: str) -> None:
    chosen = student.questions["descriptions"].get(FORM.read(student.terms)[term])
    require(chosen is not None)
    require(chosen.term == term, chosen=[f"{term} matched with: {chosen.en}"])


def test_alpha(student: Student) -> None:
    """alpha has its description.

    alpha ist richtig zugeordnet.
    """
    try_on(student, "alpha")


def test_beta(student: Student) -> None:
    """beta has its description.

    beta ist richtig zugeordnet.
    """
    try_on(student, "beta")


def test_gamma(student: Student) -> None:
    """gamma has its description.

    gamma ist richtig zugeordnet.
    """
    try_on(student, "gamma")


def test_filtered(student: Student) -> None:
    """filtered has its description.

    filtered ist richtig zugeordnet.
    """
    try_on(student, "filtered")


def test_likelihood(student: Student) -> None:
    """likelihood has its description.

    likelihood ist richtig zugeordnet.
    """
    try_on(student, "likelihood")
