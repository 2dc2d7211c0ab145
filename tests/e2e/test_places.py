import re

import fastexcel
import polars as pl
import pytest
from playwright.sync_api import expect

from jinlin import places
from jinlin.places.decisions import DecisionLog


@pytest.fixture
def result(workspace):
    return places.load(workspace / "places")


@pytest.fixture
def read_labels(workspace, result):
    def read():
        return DecisionLog(workspace / "places", result.left, result.right).read_labels().drop_nulls().rows()

    return read


def expect_pair(page, ids):
    expect(page.locator(".sides .id td")).to_have_text(list(ids))


def get_shown_pair(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)
    return tuple(page.locator(".sides .id td").all_inner_texts())


def test_undo_reverses_the_last_action_and_shows_its_pair(page, press, read_labels):
    page.goto("/places/review?name=places")
    first = get_shown_pair(page)
    press("n")
    second = get_shown_pair(page)
    press("s")
    assert get_shown_pair(page) not in (first, second)
    press("u")
    expect_pair(page, second)
    assert read_labels() == [(*first, False)]
    press("u")
    expect_pair(page, first)
    assert read_labels() == []
    expect(page.locator("#undo")).to_be_disabled()


def test_a_key_decides_only_the_pair_on_screen(page, press, hold_requests, read_labels):
    page.goto("/places/review?name=places")
    first = get_shown_pair(page)
    # The second Y comes as soon as the next pair appears, before anyone could have read it.
    page.evaluate("""document.addEventListener("page:updated", () => queueMicrotask(() =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "y", bubbles: true}))),
        {once: true})""")
    press("y")
    second = get_shown_pair(page)
    press("Space")
    page.click("#no")
    third = get_shown_pair(page)
    press("Space")
    release = hold_requests("**/review/skip*")
    press("s")
    page.keyboard.press("n")
    release()
    assert get_shown_pair(page) != third
    assert read_labels() == [(*first, True), (*second, False)]


def test_pair_with_line_breaks_can_be_decided(page, press, workspace):
    left = pl.DataFrame({"id": ["a\r\n1", "a2"], "name": ["青松\r\n书店", "白云面馆"]})
    places.match(left, left.with_columns(id=pl.Series(["b1", "b2"]))).save(workspace / "breaks")
    page.goto("/places/review?name=breaks&left=a%0D%0A1&right=b1")
    press("n")
    expect(page.get_by_role("status")).to_contain_text("1 decided")


def test_decision_on_a_stale_page_is_refused(page, press, workspace, result, read_labels):
    page.goto("/places/review?name=places")
    places.match(workspace / "data" / "amap.csv", workspace / "data" / "baidu.csv").save(workspace / "places")
    press("y")
    expect(page.locator("#alert")).to_contain_text("saved again")
    assert get_shown_pair(page)[0] in result.right.frame["id"]
    assert read_labels() == []


def test_wrong_link_is_corrected_from_the_table_and_changed_in_the_history(
    page, download, result, read_labels
):
    link = result.link_summary.filter(status="match", review=False).row(50, named=True)
    single = result.right.get_record(result.link_summary.filter(status="right_only")["right_id"][0])
    page.goto("/places?name=places")
    page.keyboard.press("/")
    page.keyboard.type(link["right_id"])
    expect(page.locator("#links tbody tr")).to_have_count(1)
    page.locator("#links .no").click()
    expect(page.locator("#links .outcome")).to_contain_text("Right only")
    shown_count = int(page.inner_text("#count-match b").replace(",", ""))
    assert (
        shown_count
        == result.with_labels(
            pl.DataFrame({**{key: [link[key]] for key in ("left_id", "right_id")}, "label": ["no"]})
        ).counts.matched
    )
    assert (
        fastexcel.read_excel(download(page.locator("#workbook"))).load_sheet("matched").height == shown_count
    )

    page.goto(f"/places/pair?name=places&left={link['left_id']}")
    page.fill("#partner", single["id"])
    page.locator("#partners .choose").first.click()
    expect_pair(page, (link["left_id"], single["id"]))
    assert (link["left_id"], single["id"], True) in read_labels()

    page.get_by_role("link", name="Decisions").click()
    page.locator("#history tbody tr").last.locator(".yes").click()
    expect(page.locator("#history tbody tr").first).to_contain_text(link["right_id"])
    assert [row for row in read_labels() if row[2]] == [(link["left_id"], link["right_id"], True)]


def test_queue_offers_rival_candidates(page, press, result, read_labels):
    contested = result.to_review.filter(pl.col("left_id").is_duplicated()).row(0, named=True)
    pair = contested["left_id"], contested["right_id"]
    page.goto(f"/places/review?name=places&left={pair[0]}&right={pair[1]}")
    press("1")
    expect(page.get_by_role("status")).to_contain_text("2 decided")
    refused, chosen = read_labels()
    assert refused == (*pair, False)
    assert chosen[2]
    assert len(set(chosen) & set(pair)) == 1


def test_map_and_table_follow_each_other(page, result):
    link = result.link_summary.filter(status="match").sort("distance_m", nulls_last=True).row(0, named=True)
    names = [
        result.left.get_record(link["left_id"])["name"],
        result.right.get_record(link["right_id"])["name"],
    ]
    page.goto(f"/places?name=places&q={link['left_id']}")
    expect(page.locator(".map text")).to_have_text([names[0]])
    page.locator(".map svg").hover()
    expect(page.locator(".map-tooltip div")).to_have_text(names)

    scale = page.inner_text(".map-scale")
    page.mouse.wheel(0, -400)
    expect(page).to_have_url(re.compile("box="))
    expect(page.locator("#rows")).to_contain_text("in the map's view")
    zoomed_scale, zoomed_url = page.inner_text(".map-scale"), page.url
    assert zoomed_scale != scale
    page.locator(".map svg").click()
    expect_pair(page, (link["left_id"], link["right_id"]))
    page.go_back()
    expect(page.locator(".map-scale")).to_have_text(zoomed_scale)

    page.goto(re.sub("&q=[^&]*", "", zoomed_url))
    all_rows = f"{result.link_summary.height:,} found"
    expect(page.locator("#rows")).to_contain_text(names[0])
    expect(page.locator("#rows")).not_to_contain_text(all_rows)
    page.click("#clear-box")
    expect(page.locator("#rows")).to_contain_text(all_rows)


def test_merged_entity_lists_its_sources_and_can_be_split(page, press, workspace, download):
    for name, phone in {"总部": "0571-88880001", "高德": "0571-88880001", "百度": "0571-66660002"}.items():
        table = pl.DataFrame(
            {
                "名称": ["青松书店", f"{name}面馆"],
                "地址": ["民和路8号", f"{name}街1号"],
                "电话": [phone, None],
            }
        )
        table.write_csv(workspace / f"{name}.csv")
    page.goto("/start/merge?tables.0.path=总部.csv&tables.1.path=高德.csv")
    page.select_option("[name='tables.2.path']", "百度.csv")
    expect(page.locator(".preview")).to_have_count(3)
    page.click("#submit")
    page.get_by_text("Open the result").click()
    page.click("#count-disagreement")
    expect(page.locator("#entities tbody tr")).to_have_text(
        [re.compile("Differs: Phone.*总部:1.*高德:1.*百度:1", re.DOTALL)]
    )
    page.locator(".member a").last.click()
    press("n")
    expect(page.locator("h1")).to_have_text("These records are not linked")
    assert pl.read_csv(download(page.locator("#master-list"))).height == 5


def test_changes_between_snapshots_follow_a_decision(page, workspace):
    old = pl.DataFrame(
        {"name": ["青松书店", "白云面馆", "江南药房"], "lng": [120.1, 120.2, 120.3], "lat": 30.2}
    )
    new = pl.DataFrame(
        {"name": ["青松书店", "白云面馆", "海风花店"], "lng": [120.1, 120.2, 120.4], "lat": 30.2}
    )
    places.diff(old, new).save(workspace / "months")
    page.goto("/places?name=months&status=added")
    expect(page.locator("#links tbody tr")).to_have_text([re.compile("海风花店")])
    page.get_by_role("link", name="Examine").click()
    page.fill("#partner", "江南")
    page.locator("#partners .choose").click()
    expect(page.locator("h1")).to_contain_text("confirmed")
    page.get_by_role("link", name="Changes").click()
    page.click("#count-moved")
    expect(page.locator("#links tbody tr")).to_have_count(1)
    for status, count in {"added": "0", "removed": "0", "renamed": "1", "moved": "1"}.items():
        expect(page.locator(f"#count-{status} b")).to_have_text(count)


def test_audit_is_labelled_by_keyboard_and_gives_the_library_estimates(page, press, workspace, result):
    page.goto("/places/audit?name=places")
    page.fill("#size", "30")
    page.click("#draw")
    press("n")
    press("u")
    press("y")
    expect(page).not_to_have_url(re.compile("index="))
    expect(page.get_by_role("status")).to_have_text("1 of 30 labelled")
    [path] = (workspace / "places").glob("audit-*.csv")
    sample = pl.read_csv(path, infer_schema=False)
    assert sample["label"].drop_nulls().to_list() == ["yes"]
    sample.with_columns(
        label=pl.when(pl.col("stratum") < "C").then(pl.lit("yes")).otherwise(pl.lit("no"))
    ).write_csv(path)
    page.reload()
    expected = places.evaluate(result, path)
    expect(page.locator("#estimates b")).to_have_text([f"{expected.precision:.1%}", f"{expected.recall:.1%}"])
    expect(page.locator("#estimates")).to_contain_text("95% interval")


def test_index_answers_as_a_name_is_typed(page, workspace):
    places.build_index(pl.DataFrame({"id": ["s1", "s2"], "name": ["青松书店", "白云面馆"]})).save(
        workspace / "reference"
    )
    page.goto("/open?name=reference")
    page.fill("#row-name", "白雲麵館")
    expect(page.locator("#answer .id td")).to_have_text("s2")
