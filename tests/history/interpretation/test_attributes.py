def test_only_what_is_known_at_the_start_and_stays_put_is_offered_as_context(read):
    events = [
        f"{case},{step},2024-01-0{step},user {step},{['gov', ' GOV', 'public'][case % 3]},{case * 100},{case % 2}"
        for case in range(60)
        for step in (1, 2)
    ]

    report = read("\n".join(["case,activity,timestamp,resource,customer,amount,outcome", *events])).report

    found = {attribute.name: attribute.values or attribute.bins for attribute in report.attributes}
    assert found == {"customer": ["GOV", "public"], "amount": [2000, 3900]}


def test_columns_that_can_sort_cases_into_groups_are_offered_as_open(read):
    header = "days,amount,town,product code,office,urgent,rare,order id,note,born,same,result"
    rows = [
        f"{n % 9 + 1},{n * 1.5},town {n % 40},{n % 30},{n % 20:03},{n % 2},{'' if n % 10 else 'ab'[n % 4 // 2]},{n},"
        f"call {n},1980-01-{n % 9 + 10},x,{n % 3}"
        for n in range(200)
    ]

    report = read("\n".join([header, *rows]), duration_column="days").report

    categories = dict.fromkeys(("town", "product code", "office", "urgent", "rare"), "category")
    assert {each.name: each.type for each in report.open_attributes} == {"amount": "number"} | categories
