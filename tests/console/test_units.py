from tests.console.test_metrics import BASICS, DETAILS


def test_the_form_names_the_units_attribute_and_the_pages_say_that_units_keep_their_variant(admin, api):
    admin.open(DETAILS).press("Create", BASICS | {"process": "claims", "unit_attribute": "customer"})

    assert "Cases with the same customer get one variant." in admin.text
    assert '"context":{"customer":"customer-1"}' in admin.text

    experiment = api.create(unit_attribute="customer")
    api.approve(experiment, batch_size=10)
    api.play(20, lambda case: None, context=lambda n: {"customer": n % 10})

    assert "Returning units keep their variant." in admin.open(f"/experiments/{experiment}").text
    assert "Kept its unit’s variant" in admin.open(f"/experiments/{experiment}/instances").text
