import re

from openapi_spec_validator import validate


def test_the_description_is_valid_and_covers_every_call(app):
    description = app.test_client().get("/openapi.json").json

    validate(description)
    routes = {rule.rule.replace("path:", "") for rule in app.url_map.iter_rules() if rule.rule.startswith("/api/")}
    assert {path.replace("{", "<").replace("}", ">") for path in description["paths"]} == routes


def test_the_docs_page_takes_every_asset_from_the_service(app):
    client = app.test_client()

    assets = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs/").text)

    assert assets
    assert all(asset.startswith("/") and client.get(asset, buffered=True).status_code == 200 for asset in assets)
