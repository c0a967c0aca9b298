from tests.console.test_metrics import BASICS, DETAILS


def test_shared_capacity_is_chosen_for_a_new_experiment(admin, api):
    admin.open(DETAILS).press("Create", BASICS | {"shared_capacity": "on"})

    assert api.get("/experiments/1")["settings"]["shared_capacity"]


def test_the_latest_window_is_shown(viewer, api):
    experiment = api.create(shared_capacity=True, approval="automatic")

    variant = api.route("first")["variant"]

    assert f"The latest window belongs to “{variant}”" in viewer.open(f"/experiments/{experiment}").text


def test_it_is_turned_on_and_off_in_the_settings(admin, api):
    experiment = api.create()

    def after_saving(typed):
        admin.open(f"/experiments/{experiment}/setup").press("Save settings", typed)
        return api.get(f"/experiments/{experiment}")["settings"]["shared_capacity"]

    assert after_saving({"shared_capacity": "on"})
    assert after_saving({"name": "Renamed"})
    assert not after_saving({"shared_capacity": []})


def test_a_refusal_is_shown(admin, api):
    experiment = api.create(context={"amount": {"type": "number"}})

    admin.open(f"/experiments/{experiment}/setup").press("Save settings", {"shared_capacity": "on"}, status=422)

    assert "An experiment with open attributes cannot have shared capacity" in admin.text
