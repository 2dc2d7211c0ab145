import re
from threading import Event

import xlsxwriter
from playwright.sync_api import expect

from jinlin import places
from jinlin.services.job_requests import TrainRequest

MARKUP = "<img src=x onerror=alert(1)>"


def get_field(page, name):
    return page.locator(f"[name='{name}']")


def upload_file(page, name, path):
    page.set_input_files(f"[id='upload-{name}']", path)
    expect(get_field(page, name)).to_have_value(re.compile(f"^uploads/{re.escape(path.stem)}"))


def test_uploaded_tables_are_previewed_adjusted_and_matched(page, workspace, write, tmp_path):
    rows = [["名称", "别名", "经度", "纬度"], ["甲", MARKUP, 118.78, 32.04], ["乙", "书店", 118.79, 32.05]]
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("说明").write(0, 0, "内部资料")
        sheet = book.add_worksheet("门店")
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    page.goto("/")
    page.click("#start-match")
    upload_file(page, "left.path", tmp_path / "book.xlsx")
    upload_file(
        page,
        "right.path",
        write("门店 表.csv", f"名称,经度,纬度\n{MARKUP},118.78,32.04\n书店,118.79,32.05\n", "gb18030"),
    )
    for name, guess in {
        "left.table": "门店",
        "left.columns.name": "名称",
        "right.encoding": "gb18030",
    }.items():
        expect(get_field(page, name).locator("option").first).to_have_text(f"{guess} (detected)")
    expect(page.locator(".preview").first).to_contain_text(MARKUP)

    get_field(page, "left.columns.name").select_option("别名")
    get_field(page, "output").fill("结果")
    page.click("#submit")
    page.get_by_text("Open the result").click()
    expect(page.locator("#count-match b")).to_have_text("2")
    expect(page.locator("#links")).to_contain_text(MARKUP)
    expect(page.locator(".map text").first).to_contain_text("<img src=x")
    assert places.load(workspace / "结果").left.columns["name"] == ("别名",)


def test_failed_job_points_to_its_field_and_keeps_the_inputs(page, workspace, write):
    table = write("two.csv", "a,b\n" + "no Chinese,也没有多少\n" * 3)
    page.goto("/start/discover")
    upload_file(page, "text.path", table)
    page.click("#submit")
    expect(page.locator(".job")).to_contain_text("Failed")
    error = page.locator("[name='text.field'] + .field-error")
    expect(error).to_contain_text("“Column of text”")
    expect(page.locator("main")).not_to_contain_text("--field")

    page.goto("/")
    page.get_by_text("Edit and retry").click()
    expect(error).to_be_visible()
    expect(get_field(page, "text.path")).to_have_value("uploads/two.csv")
    upload_file(page, "text.path", table)
    expect(page.locator(".job")).to_have_count(0)
    assert [path.name for path in (workspace / "uploads").iterdir()] == ["two.csv"]


def test_invalid_value_is_reported_beside_its_field(page):
    page.goto("/start/train?text.path=data/abstracts.xml.gz")
    get_field(page, "output").fill("vectors")
    page.click("#submit")
    expect(page.locator("#output + .field-error")).to_contain_text("The name vectors is in use")
    get_field(page, "min_count").fill("many")
    expect(page.locator("#min_count + .field-error")).to_contain_text("'many' is not a valid value")
    expect(get_field(page, "output")).to_have_value("vectors")


def test_double_click_starts_one_job_and_polling_survives_a_failure(page, server, monkeypatch):
    release, run = Event(), TrainRequest.run
    monkeypatch.setattr(TrainRequest, "run", lambda *arguments: release.wait(60) and run(*arguments))
    (server.app.extensions["jinlin"].workspace.root / "text.txt").write_text(
        "cat, dog, horse\niron, gold\n" * 100
    )
    page.goto("/start/train?text.path=text.txt")
    page.dblclick("#submit")
    expect(page.locator(".job")).to_contain_text("Running")
    page.goto("/start/train?text.path=text.txt&model=cbow")
    page.click("#submit")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".job")).to_contain_text("Cancelled")

    page.goto("/")
    expect(page.locator(".job")).to_have_count(2)
    page.route("**/", lambda route: route.abort(), times=1)
    expect(page.locator("#alert")).to_contain_text("does not answer")
    release.set()
    page.locator(".job.cancelled").get_by_text("Dismiss").click()
    expect(page.locator(".job")).to_have_text([re.compile("text.txt → text-train")])
    page.get_by_text("Open the result").click()
    expect(page.locator("#neighbors")).to_contain_text("horse")


def test_result_is_renamed_and_deleted_with_its_corpus(page, workspace):
    page.goto("/vectors?name=vectors")
    page.goto("/result?name=vectors")
    page.fill("#new_name", "words")
    page.get_by_role("button", name="Rename").click()
    expect(page.locator(".field-error")).to_contain_text("in use")
    page.fill("#new_name", "新 模型")
    page.get_by_role("button", name="Rename").click()
    page.goto("/articles?name=新 模型&q=insulin")
    expect(page.locator("article").first).to_be_visible()

    page.goto("/result?name=新 模型")
    expect(page.locator("#delete")).to_contain_text("新 模型.corpus")
    page.get_by_label("Yes, delete").check()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#start")).to_be_visible()
    assert not [*workspace.glob("*模型*"), *workspace.glob("vectors.corpus")]
