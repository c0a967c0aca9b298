import numpy as np
import pytest
from sqlalchemy import select

from app.experiments.metrics import stored_value
from models import Instance, db
from models.arrays import number_columns


@pytest.mark.parametrize("count", [0, 1, 4])
def test_columns_come_in_the_order_of_routing_however_the_database_reads_them(api, app, count):
    api.create()
    costs = [0.25, None, -1e100, 3][:count]
    for number, cost in enumerate(costs):
        api.route(f"k{number}")
        api.complete(f"k{number}", metrics={"cost": cost})

    with app.app_context():
        backwards = select(Instance.id, stored_value("cost").label("cost")).order_by(Instance.id.desc()).limit(9)
        columns = number_columns(db.session.connection(), backwards)

    assert columns["id"].tolist() == list(range(1, count + 1))
    np.testing.assert_array_equal(columns["cost"], np.array(costs, float))
