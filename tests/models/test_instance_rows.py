from models.instance_rows import INSTANCES, InstanceRow


def test_the_typed_row_has_exactly_the_tables_columns():
    assert InstanceRow.__required_keys__ == set(INSTANCES.columns.keys())
