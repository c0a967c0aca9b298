from models import Experiment, db, writing
from tests.console.visitors import signed_in

REQUIRED = ("name", "variants", "default_variant")


def test_a_row_that_lacks_every_optional_setting_works_with_the_defaults(api, app):
    """This is how a row from an earlier release looks to a release that has added settings."""
    experiment = api.create(context={})
    expected = api.get(f"/experiments/{experiment}")["settings"] | {"batch_size": 100}
    with app.app_context(), writing():
        row = db.session.get_one(Experiment, experiment)
        row.settings = {name: row.settings[name] for name in REQUIRED}

    assert api.get(f"/experiments/{experiment}")["settings"] == expected
    api.approve(experiment)
    api.play(10, lambda instance: 150)
    proposal = api.learn(experiment)
    assert proposal["batch_size"] == 100
    admin = signed_in(app, "owner", "admin")
    for page in ("", "/setup", "/report"):
        assert "loans" in admin.open(f"/experiments/{experiment}{page}").text
