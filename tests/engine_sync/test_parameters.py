from tests.engines.scenes import VARIANTS, open_experiment
from tests.support.parameters import WAIT


def test_a_start_passes_the_served_value_and_not_the_callers(api, fake):
    open_experiment(api, fake, variants=[variant | {"parameters": {"wait": WAIT}} for variant in VARIANTS])

    instance = api.route("a", start=True, variables={"wait": 999})

    assert fake.cases[instance["engine_instance_id"]].variables["wait"] == instance["parameters"]["wait"]
