"""Fills the console with experiments in every state, and finds its pages from the URL map and their links."""

import re
from collections import deque
from itertools import product
from urllib.parse import urljoin, urlsplit

import lxml.html

from app.console.shared.pages import PAGES
from tests.bpmn.files import chain
from tests.engines.models import model
from tests.engines.scenes import VARIANTS, open_experiment
from tests.support.parameters import CUSTOMERS, WAIT
from tests.support.rules import fate, loan, played

LONG_NAME = "Straight_through_processing_with_automated_document_checks"
REACHED_BY_FORMS = ("/experiments/new/details?observe=50", "/experiments/3/follow-up/details?observe=50")
PAGES_PER_KIND = 2  # Lists link to many pages that differ only in their figures.


def fill(api, fake):
    variants = [VARIANTS[0], VARIANTS[1] | {"key": LONG_NAME, "parameters": {"wait": WAIT}}]
    extras = {"deadline": {"within": 150}, "cost_per_day": 12.5, "metrics": {"cost": {"better": "lower"}}}
    running = open_experiment(api, fake, name=LONG_NAME, variants=variants, context=CUSTOMERS, batch_size=300, **extras)
    api.upload("PUT", f"/experiments/{running}/bpmn?variant=old", model("loan-old"))
    for variant, steps in (("old", ("Check", "Call back", "Pay")), (LONG_NAME, ("Check", "Pay", "Thank"))):
        assert api.upload("PUT", f"/experiments/{running}/diagram?variant={variant}", chain(*steps)).status_code == 200
    api.play(
        300,
        lambda instance: None if instance["key"].endswith("99") else 180 if instance["variant"] == "old" else 110,
        context=lambda i: {"customer": ["public", "gov", "public", "gov", "unheard of"][i % 5]},
    )
    api.learn(running, 1000)

    for process in ("claims", "orders"):
        closing = played(api, process=process)
        api.post(f"/experiments/{closing}/cool-off")
        api.learn(closing, 2000)
    api.post(f"/experiments/{closing}/decision", {"holdout": 0.05})
    api.play(200, fate, first=3000, context=loan, process="orders")
    api.learn(closing, 5000)
    api.create("review", follows="loans", history={"observe": 50})


def pages(app, client, *more):
    """Return each new page's HTML by its address, and the endpoints that gave no page or file.

    A page is new if it is its endpoint's first, or has a kind of element that no earlier one had.
    """
    shows = {page.rule for page in PAGES if "GET" in page.methods}
    rules = [each for each in app.url_map.iter_rules() if each.rule in shows and "GET" in each.methods]
    waiting = deque([*more, *REACHED_BY_FORMS, *(address for rule in rules for address in _addresses(rule))])
    tried, visits, shown, chosen = set(), [], set(), {}
    while waiting:
        address = waiting.popleft()
        parts = urlsplit(address)
        kind = parts.path, re.sub("=[^&]*", "", parts.query)
        if address in tried or visits.count(kind) == PAGES_PER_KIND:
            continue
        tried.add(address)
        visits.append(kind)
        with client.get(address) as response:
            assert response.status_code != 500, address
            if response.status_code != 200:
                continue
            endpoint, _ = app.url_map.bind("").match(parts.path)
            if response.mimetype != "text/html":
                shown.add(endpoint)
                continue
            page = lxml.html.fromstring(response.text)
        elements = {endpoint, *((each.tag, each.get("class")) for each in page.iter("*"))}
        if not elements <= shown:
            shown |= elements
            chosen[address] = response.text
        links = (urljoin(address, link).partition("#")[0] for link in page.xpath("//a/@href"))
        waiting += (link for link in links if link.startswith("/") and not link.startswith("/docs"))
    return chosen, {rule.endpoint for rule in rules} - shown


def _addresses(rule):
    """Try the first few ids and every named choice. Links lead to pages that need anything else."""
    options = [
        choices[1].split(",") if (choices := re.match(r"<any\((.*)\)", part)) else "1234" if "<" in part else [part]
        for part in rule.rule.split("/")
    ]
    return ["/".join(each) for each in product(*options)]
