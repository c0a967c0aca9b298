"""Forms that are sent twice, too late, or after their sign-in has ended."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from sqlalchemy import delete, select

from models import Draft, LoginSession, Submission, db, writing
from tests.console.visitors import PASSWORD, Visitor, learned_experiment, new_link, signed_in

DETAILS = "/experiments/new/details?observe=50"


@pytest.fixture
def colleague(app):
    return signed_in(app, "colleague", "admin")


def twin(app, visitor):
    """The same browser on the same page, before the answer to the first click has reached it."""
    other = Visitor(app)
    other.client.set_cookie("variantry", visitor.client.get_cookie("variantry").value)
    other.page, other.url = visitor.page, visitor.url
    return other


def expire_sign_ins(app):
    with app.app_context(), writing() as session:
        session.execute(delete(LoginSession))


def sign_in(visitor):
    return visitor.press("Sign in", {"name": "owner", "password": PASSWORD})


def test_two_clicks_at_once_approve_one_batch_and_both_say_so(app, admin, api):
    experiment, together = api.create(), Barrier(2)
    admin.open("/proposals/1")

    def click(visitor):
        together.wait()
        return visitor.press("Approve").text

    with ThreadPoolExecutor(2) as pool:
        pages = list(pool.map(click, [twin(app, admin), admin]))

    assert ["Batch 1 is approved" in page for page in pages] == [True, True]
    assert len(api.get(f"/experiments/{experiment}/batch-policies")["items"]) == 1


def test_a_second_click_shows_the_same_secret_which_is_not_stored_readably(app, admin):
    second = twin(app, admin.open("/tokens"))

    [first_secret], [second_secret] = (each.press("Make", {"name": "erp"}).texts("//pre") for each in (admin, second))

    assert first_secret == second_secret
    with app.app_context():
        assert first_secret.encode() not in db.session.scalars(select(Submission.answer)).one()


@pytest.mark.parametrize("has_new_cookie", [False, True])
def test_a_second_click_on_a_link_that_works_once_signs_in_too(app, has_new_cookie):
    first = Visitor(app).open(new_link(app, "owner", "admin"))
    second, stranger = twin(app, first), twin(app, first)
    stranger.client.delete_cookie("variantry")

    first.press("Save", {"password": PASSWORD})
    if has_new_cookie:
        second.client = first.client

    assert second.press("Save", {"password": PASSWORD}).path == "/"
    stranger.press("Save", {"password": PASSWORD}, status=400)


def test_a_form_that_was_refused_may_be_sent_again(app, admin, api):
    blocking = api.create()
    second = twin(app, admin.open(DETAILS))
    admin.press("Create", typed := {"process": "loans", "variant-1": "fast"}, status=422)
    api.post(f"/experiments/{blocking}/stop")

    assert "is created" in second.press("Create", typed).text


def test_settings_from_an_old_page_keep_what_a_colleague_changed(admin, colleague, api):
    setup = f"/experiments/{api.create()}/setup"
    admin.open(setup)
    colleague.open(setup).press("Save", {"batch_size": "250", "cost_per_day": "9", "shared_capacity": "on"})

    admin.press("Save", {"name": "Mine"})

    assert "batch size from 100 to 250" in (notice := admin.texts("//*[@id='missed']")[0]) and "colleague" in notice
    assert (admin.value("name"), api.get("/experiments/1")["name"]) == ("Mine", "loans")

    admin.press("Save")

    settings = api.get("/experiments/1")["settings"]
    assert [settings[name] for name in ("name", "batch_size", "cost_per_day", "shared_capacity")] == [
        "Mine",
        250,
        9,
        True,
    ]


def test_an_answer_that_comes_too_late_says_who_was_first_and_keeps_its_input(admin, colleague, api):
    learned_experiment(api)
    admin.open("/proposals/2")
    colleague.open("/proposals/2").press("Approve")

    admin.press("Approve", {"edit-1": ["30", "70"], "comment": "Gently."})

    assert "Approved batch 2 (until the next approval): colleague" in admin.text
    assert "You had entered old 30%, new 70%" in admin.text and "Gently." in admin.text


def test_what_variantry_does_by_itself_does_not_hold_up_a_stop(admin, api):
    experiment = api.create(approval="automatic")
    admin.open(f"/experiments/{experiment}/stop")
    api.play(100, lambda instance: 150)
    api.learn(experiment, 1000)

    admin.press("Stop the experiment")

    assert api.get(f"/experiments/{experiment}")["state"] == "stopped"


def test_a_button_for_something_that_is_gone_leads_back_to_its_page(admin, colleague, viewer):
    admin.open("/people")
    colleague.open("/people").press("Remove")

    admin.press("Make admin")

    assert (admin.path, "Nothing was done" in admin.text) == ("/people", True)


def test_a_design_outlasts_leaving_the_page_until_it_is_discarded_or_created(admin):
    admin.open(DETAILS).press("Add a variant", {"process": "loans", "variant-1": "fast", "guardrails": []})
    assert admin.response.request.method == "GET"

    admin.open("/experiments/new").open(DETAILS).open(DETAILS)
    assert [admin.value(name) for name in ("process", "variant-2", "guardrails")] == ["loans", "", None]

    assert admin.press("Start afresh").value("process") == ""
    admin.press("Add a variant").press("Create", {"process": "loans", "variant-1": "fast"})
    assert admin.open(DETAILS).value("process") == ""


@pytest.mark.parametrize("in_another_tab", [False, True])
def test_what_was_typed_outlasts_the_sign_in(app, admin, api, in_another_tab):
    admin.open(DETAILS)
    expire_sign_ins(app)
    if in_another_tab:
        tab = Visitor(app)
        tab.client = admin.client
        sign_in(tab.open("/"))

    admin.press("Create", {"process": "loans", "variant-1": "fast"})
    if not in_another_tab:
        sign_in(admin)

    assert "your sign-in had ended" in admin.text
    assert api.get("/experiments")["items"] == []
    assert "is created" in admin.press("Create").text


def test_a_draft_holds_no_password(app, admin):
    admin.open("/account")
    expire_sign_ins(app)

    admin.press("Change", {"current_password": PASSWORD, "password": PASSWORD + "!"})

    with app.app_context():
        assert PASSWORD not in str(db.session.scalars(select(Draft.inputs)).one())
