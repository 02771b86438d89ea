import pytest

from ropagate.errors import UnusableInput
from ropagate.privacy.policy.editing import with_marks

NEW = "marks:\n  columns:\n    a.b: email\n  not_personal:\n    - c.d\n"


def edited(text):
    return with_marks(text, "ropagate.yml", {"a.b": ["email"]}, ["c.d"])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", NEW),
        ("# Ours", "# Ours\n" + NEW),
        ("---\nmarks:\n...\n", f"---\n{NEW}...\n"),
        ("marks:  # none yet\ngate: {}\n", NEW.replace("marks:", "marks:  # none yet") + "gate: {}\n"),
        (
            "controller:\n    name: |\n        Shop\n\n# The end\n",
            "controller:\n    name: |\n        Shop\n\n" + NEW.replace("  ", "    ") + "# The end\n",
        ),
        (
            "Marks:\n  columns:\n    x: name  # why\n\n# Gate\ngate: {}\n",
            "Marks:\n  columns:\n    x: name  # why\n    a.b: email\n  not_personal:\n    - c.d\n\n# Gate\ngate: {}\n",
        ),
        (
            "marks:\n  not-personal:\n  - x\n  columns:\n    'a.b': name\n",
            "marks:\n  not-personal:\n  - x\n  - c.d\n  columns:\n    'a.b': [name, email]\n",
        ),
        (
            "marks: {columns: {x: name,}, not_personal: []}  # short\n",
            "marks: {columns: {x: name, a.b: [email],}, not_personal: [c.d]}  # short\n",
        ),
        ("marks:\n  columns: {}\n  not_personal: x\n", "marks:\n  columns: {a.b: [email]}\n  not_personal: [x, c.d]\n"),
        ('{"gate": {}}\n', '{"gate": {}, marks: {columns: {a.b: [email]}, not_personal: [c.d]}}\n'),
    ],
)
def test_marks_are_added_and_all_else_stays(before, after, newline):
    result = edited(before.replace("\n", newline))
    assert result == (after.replace("\n", newline) if "\n" in before else after)


def test_any_name_is_read_back_as_it_was_written():
    names = {'t.a: "b" #c': ["email", "consent"]}
    assert with_marks("", "ropagate.yml", {"t.é #": ["name"]}) == 'marks:\n  columns:\n    "t.é #": name\n'
    assert '    "t.a: \\"b\\" #c": [email, consent]\n' in with_marks("", "ropagate.yml", names)


def test_an_edit_that_would_change_something_else_is_refused():
    with pytest.raises(UnusableInput, match="was not changed"):
        edited("marks:\n  flag_keys: &shared [x]\n  not_personal: *shared\n")
