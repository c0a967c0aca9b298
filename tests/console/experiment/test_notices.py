from app.jobs.webhooks import deliver_all
from app.webhooks.settings import MailServer, Webhook
from tests.support.mail import mail_server


def test_an_admin_chooses_recipients_and_sees_whom_a_test_does_not_reach(app, api, settings, admin, viewer):
    experiment = api.create()
    assert "VARIANTRY_SMTP" in admin.open(f"/experiments/{experiment}").follow("Notices").text

    with mail_server() as mailbox:
        settings.smtp, mailbox.refused = MailServer(**mailbox.setting), {"gone@example.com"}
        settings.webhooks = {"ops": Webhook(url=f"http://127.0.0.1:{mailbox.setting['port']}/secret", format="slack")}
        admin.open(admin.url).press("Save recipients", {"emails": "owner@example.com\r\nowner"}, status=422)
        assert "“owner” is not an email address" in admin.error_beside("emails")
        admin.press("Save recipients", {"emails": "owner@example.com; gone@example.com", "webhook.ops": []})
        admin.press("Send a test notice")
        with app.app_context():
            deliver_all()

    assert [to for to, _ in mailbox.mails] == [["owner@example.com"]]
    assert "Notices do not reach gone@example.com" in viewer.open(f"/experiments/{experiment}").text
    assert viewer.follow("See why").texts("//td[@data-label='Delivery']") == ["Delivered", "Retrying"]
    assert "550 No such mailbox" in viewer.text
    assert "Save recipients" not in viewer.text
    assert "Changed who gets notices" in viewer.open(f"/experiments/{experiment}/activity/audit").text
