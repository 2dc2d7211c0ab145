import re

from playwright.sync_api import expect

from jinlin import words


def test_url_holds_the_state_in_real_values(page, workspace, hold_requests):
    lexicon = words.load(workspace / "words")
    lexicon.save(workspace / "other")
    page.goto("/words?name=words")
    page.locator("#min_uses").fill("12")
    expect(page.locator("#list")).not_to_contain_text(f"{len(lexicon):,} found")
    min_uses = int(re.search(r"min_uses=(\d+)", page.url)[1])
    expect(page.locator("#histogram-min_uses b")).to_have_text(f"≥ {min_uses:,}")
    page.click("#page-next")
    expect(page.locator("#list .word")).to_have_text(
        lexicon.select(min_uses=min_uses)["word"][20:40].to_list()
    )

    clicked_word = page.inner_text("#word-3")
    release = hold_requests("**/words?*")
    page.fill("#q", "店")
    page.click("#word-3")
    release()
    expected = lexicon.select(min_uses=min_uses, containing="店")["word"][:20].to_list()
    expect(page.locator("#list .word")).to_have_text(expected)
    expect(page.locator("#explanation h2")).to_have_text(clicked_word)

    page.get_by_role("link", name="Cut text").click()
    page.wait_for_load_state()
    page.get_by_role("link", name="Word list").click()
    page.wait_for_load_state()
    with page.expect_event("load"):
        page.select_option("#model", "other")
    expect(page).to_have_title(re.compile("^other"))
    expect(page.locator("#q")).to_have_value("店")
    expect(page.locator("#list .word")).to_have_text(expected)


def test_new_words_are_reviewed_by_keyboard_and_exported(page, workspace, write, press, download):
    lexicon = words.load(workspace / "words")
    known = write("known.txt", "\n".join(lexicon.table["word"][:100]))
    first, second, third = lexicon.select(known=known)["word"][:3]
    page.goto("/words?name=words")
    page.set_input_files("#upload-known", known)
    expect(page.locator("#list h2")).to_have_text("New words")
    for key in ("y", "n", "y", "ArrowUp"):
        press(key)
    expect(page.locator("#list .table-active .word")).to_have_text(third)
    assert words.load(workspace / "words").read_decisions() == {first: True, second: False, third: True}

    page.get_by_role("link", name="Export").click()
    page.select_option("#decision", "accept")
    expect(page.locator("#download")).to_have_text("Download 2 of 2 words")
    assert [line.split()[0] for line in download(page.locator("#download")).decode().splitlines()] == [
        first,
        third,
    ]
    page.select_option("#text", "data/reviews.txt")
    expect(page.locator("#check")).to_contain_text("Lines checked")


def test_export_shows_the_omitted_words(page, workspace):
    omitted = words.plan_export(words.load(workspace / "words").select(kinds=["mixed"]), "rime").omitted
    assert omitted
    page.goto("/words/export?name=words&kind=mixed&format=rime")
    for word in omitted:
        expect(page.locator("#omitted")).to_contain_text(word)


def test_long_text_is_cut_whole_and_survives_a_change_of_tab(page):
    text = "服务态度很好，下次再来吧" * 8334 + "<b>"
    page.goto("/words/cut?name=words")
    page.evaluate("text => { document.getElementById('text').value = text }", text)
    page.get_by_role("link", name="Rising words").click()
    page.get_by_role("link", name="Cut text").click()
    page.wait_for_selector(".token", state="attached")
    assert page.text_content("#tokens") == text


def test_corrected_cut_trains_a_tokenizer(page, workspace):
    page.goto("/words/cut?name=words")
    page.fill("#text", "服务态度很好。")
    expect(page.locator(".token")).to_have_text(["服务", "态度", "很", "好", "。"])
    page.locator(".sentence").hover()
    page.locator(".character").nth(1).click()
    expect(page.locator(".token").first).to_have_text("服务态度")
    page.get_by_text("Save the correction").click()
    expect(page.locator("#corrections")).to_contain_text("服务态度 / 很 / 好")
    page.click("#teach")
    page.click("#submit")
    expect(page.locator(".job")).to_contain_text("Done")
    assert words.load(workspace / "words-teach").cut("服务态度很好。")[0] == "服务态度"


def test_rising_words_equal_the_library(page, workspace):
    text = (workspace / "data" / "reviews.txt").read_text(encoding="utf-8").splitlines()
    old = words.discover([line for line in text[:3000] if "高速公路" not in line])
    old.save(workspace / "old")
    changes = words.compare(old, words.load(workspace / "words"))
    expected = changes.filter(change="new")["word"][:20].to_list()
    assert expected
    page.goto("/words/changes?name=words")
    page.select_option("#change", "new")
    expect(page.locator("#changes .word")).to_have_text(expected)
