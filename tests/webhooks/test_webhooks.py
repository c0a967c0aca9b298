import base64
import hmac
import json
import re
import socket
import subprocess
import threading
from datetime import timedelta

import pytest
import standardwebhooks

from app.jobs.scheduler import run_scheduler
from app.jobs.webhooks import deliver_all
from app.runtime import now
from app.webhooks import sending
from app.webhooks.deliveries import deliver_next
from app.webhooks.notices import queue_notice, quoted
from app.webhooks.settings import Webhook
from config import Settings
from models import Experiment, writing
from tests.support.api import ADMIN_TOKEN
from tests.support.live import COMMAND, environment, eventually, running_service
from tests.support.parameters import variants
from tests.support.rules import LARGE, NORTH, dictate, only, played


@pytest.fixture
def settings(database_url, chat):
    public_url = "https://variantry.example/"
    return Settings(database_url=database_url, admin_token=ADMIN_TOKEN, webhooks=chat.setting, public_url=public_url)


@pytest.fixture
def deliver(app, chat):
    def deliver_due(after=0):
        with app.app_context():
            while deliver_next("team", now() + timedelta(seconds=after)):
                pass
        return [message["event"] for message in chat.messages()]

    return deliver_due


def test_a_message_is_a_signed_sentence_in_which_names_stay_text(api, chat, deliver):
    proposal = api.proposal(api.create(name="<!channel> `@all`"))

    deliver()

    [(headers, body)] = chat.received
    assert json.loads(body)["text"] == (
        "`&lt;!channel&gt; '@all'`: A proposal waits for approval. Until then, every case gets `old`."
        f" https://variantry.example/proposals/{proposal['id']}"
    )
    signed = f"{headers['Webhook-Id']}.{headers['Webhook-Timestamp']}.".encode() + body
    assert headers["Webhook-Signature"] == "v1," + base64.b64encode(hmac.digest(b"s3cret", signed, "sha256")).decode()


def test_a_use_case_queues_one_notice_for_each_occasion(api, app, chat, deliver):
    experiment = api.create(approval="automatic")

    for occasion in (1, 1, 2):
        with app.app_context(), writing() as session:
            sentence = f"{quoted('<new>')} has turned bad."
            queue_notice(session.get(Experiment, experiment), "turned_bad", occasion, sentence, {"variant": "<new>"})

    assert deliver() == ["turned_bad"] * 2
    message = chat.messages()[0]
    assert (
        message["text"] == f"`loans`: `&lt;new&gt;` has turned bad. https://variantry.example/experiments/{experiment}"
    )
    assert message["variant"] == "<new>"


def test_people_hear_once_per_wait_and_when_the_final_proposal_is_ready(api, deliver):
    experiment = api.create(batch_size=2)
    api.approve(experiment)
    api.learn(experiment)
    assert deliver() == ["proposal_waiting"]

    api.play(2, lambda _: 150)
    api.learn(experiment)
    api.learn(experiment)
    api.post(f"/experiments/{experiment}/cool-off")
    api.learn(experiment)

    assert deliver() == ["proposal_waiting", "proposal_waiting", "final_proposal_ready"]


def test_a_message_leads_with_the_proposals_impact(api, chat, deliver):
    experiment = api.create()
    api.approve(experiment, batch_size=300)
    api.play(300, lambda instance: 110 if instance["variant"] == "new" else 170)

    proposal = api.learn(experiment)
    deliver()

    message = chat.messages()[-1]
    assert message["impact"] == proposal["impact"]
    assert re.match(
        r"`loans`: The recommendations save .+ per case \(.+\)\. The gain is proven\. A prop", message["text"]
    )


def test_a_guardrail_is_announced_when_it_trips_and_takes_the_variant_out(api, chat, deliver):
    experiment = api.create(approval="automatic")
    api.play(300, lambda instance: (5, "failed") if instance["variant"] == "new" else 150)

    api.learn(experiment)
    api.learn(experiment)

    assert deliver() == ["guardrail_tripped"]
    assert "`new` fails more often" in chat.messages()[0]["text"]
    assert {each["variant"] for each in api.play(500, lambda _: None, first=300)} == {"old"}


def test_a_metrics_guardrail_is_announced_by_the_metrics_name(api, chat, deliver):
    experiment = api.create(approval="automatic", metrics={"<rework>": {"better": "lower", "guardrail": True}})
    instances = api.play(300, lambda instance: 150)
    api.bulk("completions", [{"key": i["key"], "metrics": {"<rework>": int(i["variant"] == "new")}} for i in instances])

    api.learn(experiment)

    assert deliver() == ["guardrail_tripped"]
    assert "`new` does worse on `&lt;rework&gt;`" in chat.messages()[0]["text"]


def test_a_failed_delivery_is_visible_and_is_repeated_later_under_the_same_id(api, chat, deliver):
    path, chat.status = f"/experiments/{api.create()}/webhook-deliveries", 500

    assert len(deliver()) == len(deliver(after=5)) == 1
    assert api.get(path)["items"][0]["error"] == "It answered 500"

    chat.status = 200
    assert len(deliver(after=31)) == len(deliver(after=10**6)) == 2
    assert len({message["id"] for message in chat.messages()}) == 1
    assert api.get(path)["items"][0]["delivered_at"]


def test_serve_delivers_by_itself_and_keeps_the_address_out_of_its_log(tmp_path, database_url, chat):
    chat.status = 404

    with running_service(tmp_path, database_url, webhooks=json.dumps(chat.setting)) as service:
        service.api.create()
        eventually(lambda: "webhook_failed" in service.log.read_text())

    assert chat.received
    assert "private" not in service.log.read_text()


def test_a_mean_that_should_move_far_does_not_wait_for_the_batch_to_fill(api, deliver):
    experiment = api.create(variants=variants())
    api.approve(
        experiment, batch_size=10_000, allocation=[{"segment": {}, "probabilities": {"old": 0.15, "new": 0.85}}]
    )
    api.play(300, lambda instance: 150 - instance["parameters"].get("wait", 36) / 2)

    [row] = api.learn(experiment, 1000)["allocation"]

    assert row["probabilities"]["new"] == pytest.approx(0.85, abs=0.19)
    assert deliver() == ["proposal_waiting"] * 2


def test_learning_from_cron_sends_the_messages(api, chat, database_url):
    api.post(f"/experiments/{api.create()}/cool-off")

    subprocess.run([COMMAND, "learn"], env=environment(database_url, webhooks=json.dumps(chat.setting)), check=True)

    assert [message["event"] for message in chat.messages()] == ["proposal_waiting", "final_proposal_ready"]


@pytest.mark.parametrize("encoded", [base64.b64encode(bytes(range(224, 256))).decode(), "A" * 43, "QUJD" * 6])
def test_a_standard_secret_verifies_both_as_the_standard_reads_it_and_as_text(api, settings, chat, deliver, encoded):
    secret = f"whsec_{encoded}"
    settings.webhooks["team"] = Webhook(**chat.setting["team"] | {"secret": secret})
    api.create()

    deliver()

    [(headers, body)] = chat.received
    for key in (secret, secret.encode()):
        assert standardwebhooks.Webhook(key).verify(body, headers)["event"] == "proposal_waiting"
        with pytest.raises(standardwebhooks.WebhookVerificationError):
            standardwebhooks.Webhook(key).verify(body + b" ", headers)


@pytest.mark.parametrize("secret", ["QUJD" * 6, "whsec_ and then some words", "whsec_geheimnisträger"])
def test_any_other_secret_gives_one_signature_with_its_text(api, settings, chat, deliver, secret):
    settings.webhooks["team"] = Webhook(**chat.setting["team"] | {"secret": secret})
    api.create()

    deliver()

    [(headers, body)] = chat.received
    assert " " not in headers["Webhook-Signature"]
    assert standardwebhooks.Webhook(secret.encode()).verify(body, headers)


@pytest.mark.parametrize("sender", ["scheduler", "cron"])
def test_a_receiver_that_never_answers_delays_no_other(api, app, settings, chat, monkeypatch, sender):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 600)
    silent, stop = socket.create_server(("127.0.0.1", 0)), threading.Event()
    first = Webhook(url=f"http://127.0.0.1:{silent.getsockname()[1]}", secret="s3cret")
    settings.webhooks = {"silent": first} | settings.webhooks
    for process in ("loans", "claims", "tickets"):
        api.create(process)

    def send():
        with app.app_context():
            run_scheduler(app, stop) if sender == "scheduler" else deliver_all()

    (thread := threading.Thread(target=send)).start()
    try:
        eventually(lambda: len(chat.received) == 3)
    finally:
        stop.set()
        silent.close()
        thread.join()


def test_a_message_for_a_removed_webhook_says_so(api, app, settings, chat):
    experiment = api.create()
    settings.webhooks = {}

    with app.app_context():
        deliver_all()

    assert "no longer in the settings" in api.get(f"/experiments/{experiment}/webhook-deliveries")["items"][0]["error"]
    assert not chat.received


def test_a_flag_is_news_when_it_reaches_other_cases_and_not_when_its_rule_only_moves(api, deliver, monkeypatch):
    experiment, alerts = played(api), []
    small = {"amount": {"from": None, "below": 2000}}
    for rules, flagged in (([LARGE], [0]), ([small, LARGE], [1]), ([small, LARGE], [0])):
        dictate(monkeypatch, *rules, flagged=flagged)
        api.learn(experiment, 1000)
        alerts.append(deliver().count("guardrail_tripped"))

    assert alerts == [1, 1, 2]


def test_new_rules_are_urgent_only_if_they_change_what_cases_get(api, deliver, monkeypatch):
    experiment = played(api, 600)
    dictate(monkeypatch, LARGE)
    api.learn(experiment, 1000)
    api.approve(experiment, allocation=only("new", "old", rules=[LARGE, {}]))
    sent = len(deliver())

    for rules, urgent in (([LARGE | NORTH, LARGE], 0), ([NORTH], 1)):
        dictate(monkeypatch, *rules)
        api.learn(experiment, 1000)
        assert len(deliver()) == sent + urgent
