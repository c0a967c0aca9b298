"""The reader finds the columns, and asks where that would be a guess."""

import pytest

SERVICE_NOW = (
    "number,opened_at,resolved_at,closed_at,sys_updated_on\n"
    "INC1,29/2/2016 01:16,29/2/2016 02:16,1/3/2016 01:16,5/3/2016 12:00\n"
)


def test_deadlines_are_reported_but_not_used(read):
    reading = read("Issue key,Created,Resolved,Due date\nP-1,2024-01-01,2024-01-02,2024-03-01\n")

    assert reading.durations.tolist() == [86400]
    assert [skipped.examples for skipped in reading.report.skipped] == [["Due date"]]


@pytest.mark.parametrize(
    ("content", "option", "offered", "answer", "expected"),
    [
        ("duration\n2\n", "unit", "hours", "hours", 2),
        ("duration\n1:30\n", "unit", "minutes", "minutes", 0.025),
        ("case,activity,time\n1,a,0\n1,b,2\n", "unit", "days", "days", 48),
        ("start,end\n01/02/2024,02/02/2024\n", "day_first", "true", True, 24),
        ("start,end\n01/02/2024,02/02/2024\n", "day_first", "false", False, 31 * 24),
        ("id;hours\n1;1,234\n", "decimal_comma", "true", True, 1.234),
        ("id;hours\n1;1.234\n", "decimal_comma", "true", True, 1234),
        ("id,work hours,wait hours\n1,2,3\n", "duration_column", "wait hours", "Wait_Hours", 3),
        ("po,user,activity,time\n1,u,a,2024-01-01\n1,v,b,2024-01-02\n", "case_column", "po", "po", 24),
        (SERVICE_NOW, "time_column", "closed_at", ["opened_at", "closed_at"], 24),
        (SERVICE_NOW, "time_column", "resolved_at", ["resolved_at", "opened_at"], 1),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(question, hours, content, option, offered, answer, expected):
    field, choices = question(content)

    assert field == option
    assert offered in choices
    assert hours(content, **{option: answer}) == [expected]


def test_an_unknown_column_lists_the_real_ones(question):
    assert question("id,hours\n1,2\n", duration_column="days") == ("duration_column", ["id", "hours"])


def jira_export(*more_times):
    """Comments and custom fields give a full export dozens of columns that start with a time."""
    custom = [f"Custom field ({kind} date {number})" for kind in ("Start", "End", "Review") for number in range(20)]
    header = [*custom, *["Comment"] * 30, "Issue key", "Created", "Updated", "Last Viewed", *more_times]
    row = ["14/Mar/24 9:00 AM"] * 60 + ["14/Mar/24 9:00 AM;5b1;Done"] * 30 + ["P-1", "13/Mar/24 9:00 AM"]
    return f"{','.join(header)}\n{','.join(row)}" + ",15/Mar/24 9:00 AM" * (2 + len(more_times))


def test_a_full_jira_export_runs_from_created_to_resolved(hours):
    assert hours(jira_export("Resolved")) == [48]


def test_a_question_about_a_wide_table_offers_few_columns_and_the_likely_ones_first(question):
    _, choices = question(jira_export())
    _, corrections = question(jira_export(), time_column=["Craeted"])

    assert (choices[:2], corrections[0]) == (["Created", "Updated"], "Created")
    assert len(choices) == len(corrections) == 10
