"""A visitor without a browser or scripts: it reads pages and sends their forms as they stand."""

from urllib.parse import urljoin

import lxml.html
from werkzeug.datastructures import MultiDict
from werkzeug.security import generate_password_hash

from app.accounts.password_links import create_link
from app.accounts.people import NewPerson, add_person, insert_person
from app.accounts.sessions import set_password
from models import writing

PASSWORD = "four words make one"
QUICK_HASH = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
CUSTOMERS = {"customer": {"values": ["public", "gov"]}}


class Visitor:
    def __init__(self, app):
        self.client = app.test_client()

    def open(self, url, method="GET", status=200, **options):
        self.response = self.client.open(url, method=method, follow_redirects=True, **options)
        assert self.response.status_code == status, self.response.text
        self.url, self.path = self.response.request.url, self.response.request.path
        self.page = lxml.html.fromstring(self.response.text)
        return self

    def press(self, label, typed=None, status=200):
        [button, *_] = [each for each in self.page.iter("button") if label in each.text_content()]
        form = next(button.iterancestors("form"))
        values = MultiDict(form.form_values())
        if button.get("name"):
            values.add(button.get("name"), button.get("value"))
        for name, value in (typed or {}).items():
            assert name in form.inputs, f"the form has no {name}"
            values.setlist(name, value if isinstance(value, list) else [value])
        url = urljoin(self.url, form.get("action", ""))
        if form.method == "GET":
            return self.open(url.partition("?")[0].partition("#")[0], query_string=values, status=status)
        return self.open(url, "POST", status, data=values, headers={"Referer": self.url})

    def follow(self, label):
        [link, *_] = [each for each in self.page.iter("a") if label in each.text_content()]
        return self.open(urljoin(self.url, link.get("href")))

    @property
    def text(self):
        return " ".join(self.page.text_content().split())

    def texts(self, path):
        return [" ".join(each.text_content().split()) for each in self.page.xpath(path)]

    def value(self, name):
        return self.page.xpath("//*[@name=$name]", name=name)[0].value

    def error_beside(self, name):
        return " ".join(self.texts(f"//*[@id='about-{name}']/*[@class='error']"))


def new_link(app, name, role):
    with app.app_context():
        return create_link(add_person(NewPerson(name=name, role=role)), "http://localhost")


def signed_in(app, name, role):
    visitor = Visitor(app)
    with app.app_context(), writing():
        visit = set_password(insert_person(NewPerson(name=name, role=role)), QUICK_HASH)
    with visitor.client.session_transaction() as session:
        session["visit"] = visit
    return visitor.open("/")


def learned_experiment(api, **settings):
    """`new` is quicker for gov, and `old` for public. Its second proposal is open."""
    experiment = api.create(**{"context": CUSTOMERS} | settings)
    api.approve(experiment, batch_size=300)
    api.play(
        300,
        lambda instance: 110 if (instance["variant"] == "new") == (instance["segment"]["customer"] == "gov") else 180,
        context=lambda i: {"customer": ["public", "gov"][i % 2]},
    )
    api.learn(experiment, 1000)
    return experiment
