import io

from tests.bpmn.files import chain

MARKUP = "<i>Call</i>"


def upload(admin, variant, content, status=200):
    typed = {"variant": variant, "file": (io.BytesIO(content), f"{variant}.bpmn")}
    return admin.open("/experiments/1/diagrams").press("Upload", typed, status)


def test_the_differences_show_on_the_tab_the_results_and_the_report(api, admin, viewer):
    api.create(variants=[{"key": "old"}, {"key": "new"}, {"key": "short"}])
    assert "No variant has a diagram yet" in admin.open("/experiments/1").follow("Diagrams").text
    assert "because old has no diagram" in upload(admin, "new", chain("Check", MARKUP, "Pay")).text
    upload(admin, "old", chain("Check", "Pay"))
    added = f"+1 Added the user task “{MARKUP}”, after “Check” and before “Pay”."
    removed = "−1 Removed the user task “Pay”, after “Check”."
    assert removed in upload(admin, "short", chain("Check")).text

    for path, changes in (("", [added]), ("/diagrams", [added]), ("/report", [added, removed])):
        page = viewer.open(f"/experiments/1{path}").page

        assert viewer.texts("//ol[@class='changes']/li") == changes
        assert len(page.xpath("//*[@class='sheet']/svg[@role='img'][@aria-label]")) == 2 * len(changes)
        assert MARKUP in viewer.texts("//tspan")
        assert page.xpath("//i | //*[@style]") == []
        ids = page.xpath("//@id")
        assert len(ids) == len(set(ids))
        assert {link[1:] for link in page.xpath("//ol[@class='changes']//a/@href")} <= set(ids)


def test_a_file_is_refused_downloaded_and_removed(api, admin):
    api.create()
    assert "as BPMN 2.0 XML" in upload(admin, "new", b"%PDF-1.7", 422).error_beside("file")

    [link] = upload(admin, "new", chain("Check")).page.xpath("//a[text()='new.bpmn']/@href")
    assert admin.client.get(link).data == chain("Check")

    assert "No variant has a diagram yet" in admin.press("Remove").text
    assert "Uploaded new.bpmn as the diagram of new" in admin.follow("Activity").text
    assert "Removed the diagram of new" in admin.text


def test_the_demo_has_diagrams(admin):
    admin.press("demo")

    assert "Removed the user task “Call the customer”" in admin.text
