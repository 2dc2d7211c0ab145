import random

import pytest

from jinlin import words


@pytest.fixture(scope="module")
def shop_lexicon(reviews, embed_terms):
    rng = random.Random(0)
    products = [
        f"{rng.choice(['新款', '家用', '小型', '进口', '静音'])}{head}" for head in ["蓝牙", "耳机"] * 150
    ]
    terms = embed_terms("蓝牙耳机", "栖霞茶舍", "A字裙", "T恤", "OPPO", "500g", "三个月", "很便宜")
    return words.discover(
        reviews
        + terms
        + [f"{product}{rng.choice('的和与')}{rng.choice(reviews)[:9]}" for product in products]
    )


def test_new_words_include_compounds_and_exclude_noise(shop_lexicon, lexicon):
    new_words = shop_lexicon.select(known=[*lexicon.table["word"], "蓝牙", "耳机"])
    assert new_words["score"].is_sorted(descending=True)
    assert {"蓝牙耳机", "栖霞茶舍", "A字裙"} <= set(new_words["word"][:25])
    assert not {"OPPO", "500g", "三个月", "很便宜"} & set(new_words["word"])


@pytest.mark.parametrize(("kind", "word"), [("latin", "OPPO"), ("quantity", "500g")])
def test_kind_selects_hidden_entries(shop_lexicon, kind, word):
    rows = shop_lexicon.select(known=["我们"], kinds=[kind])
    assert word in rows["word"]
    assert set(rows["kind"]) == {kind}


def test_frequent_counts_every_occurrence_of_mixed_word(reviews, embed_terms):
    lines = reviews[:500] + embed_terms("维A酸", "异维A酸", "阿维A酸乳膏")
    lexicon = words.discover(lines)
    assert lexicon.select(containing="A酸", max_length=3, for_export=True).select(
        "word", "frequent"
    ).rows() == [("维A酸", 120)]
    assert lexicon.cut("这是维A酸真的很好")[0] != "这是维A酸"


@pytest.mark.parametrize("word", ["Ｔ恤", "t恤", "A字裙", "2024/3/8", "2025-11-30", "２０２５-１-３"])
def test_mixed_words_and_dates_are_whole_in_any_case_and_width(shop_lexicon, word):
    assert word in shop_lexicon.cut(f"我们在看{word}的问题")


def test_dictionary_word_is_ranked_by_its_use(reviews, embed_terms):
    table = words.discover(reviews[:200] + embed_terms("齐天大圣", count=200), dictionary=["齐天大圣"]).table
    rank = table["word"].index_of("齐天大圣")
    assert rank < (table["uses"] > table["uses"][rank] / 2).sum()


def test_word_outside_even_sample_is_found(reviews):
    rng = random.Random(0)
    clauses = [clause for review in reviews for clause in review.replace("。", "，").split("，") if clause]
    vocabulary = ["".join(chr(0x4E00 + rng.randrange(2000)) for _ in range(2)) for _ in range(3000)]
    lines = [f"{rng.choice(clauses)[:7]}，{''.join(rng.choices(vocabulary, k=8))}。" for _ in range(42_000)]
    terms = ("鼹鼠魔盒", "QX鳕鱼")
    burst = [
        f"{rng.choice(clauses)[:4]}{term}{rng.choice(clauses)[-4:]}。" for term in terms for _ in range(200)
    ]
    # The even sample takes the start of each block, and the burst is at the end of the last.
    lexicon = words.discover(lines + burst, memory="370MB")
    assert "鼹鼠" not in lexicon.text[: lexicon.metadata.sampled].tobytes().decode("utf-32-le")
    rows = {row["word"]: row for row in lexicon.select(min_count=200, max_length=4).to_dicts()}
    for term in terms:
        assert rows[term]["frequent"] == 200
        assert rows[term]["uses"] > 150
