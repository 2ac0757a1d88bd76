from grader.checks import About, forms, require

FORM = forms.Number()
ABOUT = About(forms={"median": FORM})


def test_value(student):
    """The median is right.

    Der Median stimmt.
    """
    require(FORM.read(student.median) == 3)
