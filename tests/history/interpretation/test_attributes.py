def test_only_what_is_known_at_the_start_and_stays_put_is_offered_as_context(read):
    events = [
        f"{case},{step},2024-01-0{step},user {step},{['gov', ' GOV', 'public'][case % 3]},{case * 100},{case % 2}"
        for case in range(60)
        for step in (1, 2)
    ]

    report = read("\n".join(["case,activity,timestamp,resource,customer,amount,outcome", *events])).report

    found = {attribute.name: attribute.values or attribute.bins for attribute in report.attributes}
    assert found == {"customer": ["GOV", "public"], "amount": [2000, 3900]}
