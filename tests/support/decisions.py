"""Decisions made by hand, and follow-ups that inherit them."""

CUSTOMER = {"customer": {"values": ["business", "private"]}}
FOLLOW_UP = {"variants": [{"key": "decided"}, {"key": "next"}], "default_variant": "decided", "inherits": True}


def by_customer(business, private):
    winners = {"business": business, "private": private}
    return [{"segment": {"customer": customer}, "variant": variant} for customer, variant in winners.items()]


def decide(api, experiment, winners, **more):
    api.post(f"/experiments/{experiment}/cool-off")
    api.post(f"/experiments/{experiment}/decision", {"winners": winners} | more)


def serve_only(api, experiment, variant):
    rows = [
        {"segment": row["segment"], "probabilities": {key: float(key == variant) for key in row["probabilities"]}}
        for row in api.proposal(experiment)["allocation"]
    ]
    api.approve(experiment, allocation=rows)
