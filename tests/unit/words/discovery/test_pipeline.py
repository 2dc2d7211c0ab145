import json
import random

from jinlin import words


def test_mixed_long_and_rare_terms_are_found_whole(reviews, embed_terms):
    terms = "5G基站", "B超", "C++", "固态电池", "𠮷野家", "乌鲁木齐齐哈尔"
    lexicon = words.discover(reviews + embed_terms(*terms))
    assert set(terms) <= set(lexicon.table["word"])
    assert {"5G基站", "B超", "C++"} <= set(lexicon.cut("他用C++给5G基站做了B超"))


def test_result_is_independent_of_threads_encoding_and_container(reviews, write):
    expected = words.discover(reviews, threads=1).table
    records = "\n".join(json.dumps({"id": 1, "正文": review}) for review in reviews)
    for source in (write("a.txt", "\r\n".join(reviews), "gb18030"), write("a.jsonl", records), iter(reviews)):
        assert words.discover(source, threads=2).table.equals(expected)


def test_sampled_corpus_is_still_counted_exactly(run, reviews, write, tmp_path):
    text = "\n".join(reviews * 7)
    outcome = run(
        "words", "discover", write("a.txt", text), "--memory", "370MB", "--no-clean", "-o", tmp_path / "model"
    )
    assert "from a sample" in outcome.err
    assert words.load(tmp_path / "model").why("朋友").measures["frequent"] == text.count("朋友")


def test_dictionary_words_are_kept_whole_even_if_absent(reviews, write):
    dictionary = write("d.txt", "\ufeff云原生 100\r\nA/B测试 3 n\r\n居里·夫人\r\n服务态度 n\r\n")
    lexicon = words.discover(reviews, dictionary=dictionary)
    entries = {"云原生", "A/B测试", "居里·夫人", "服务态度"}
    assert entries <= set(lexicon.cut("居里·夫人的云原生和A/B测试的服务态度")) & set(lexicon.table["word"])


def test_text_overrules_general_dictionary_but_not_user_list(reviews, lexicon):
    rng = random.Random(0)
    filler = ["".join(chr(0x3400 + rng.randrange(3000)) for _ in range(2)) for _ in range(6000)]
    phrase = "朋友的"
    general = words.discover(reviews, dictionary=[*lexicon.table["word"], *filler, "的朋", "云原生"])
    assert general.cut("的朋友") == ["的", "朋友"]
    assert "云原生" in general.cut("我们的云原生")
    assert phrase in words.discover(reviews, dictionary=[phrase]).cut("朋友的推荐")


def test_cohesive_term_is_not_split_into_characters():
    rng = random.Random(0)
    noise = [chr(0x4E00 + rng.randrange(3000)) for _ in range(400)]
    text = [
        "".join([*rng.sample(noise, 2), rng.choice(["我们", "已经", "固态电池"]), rng.choice(noise)])
        for _ in range(3000)
    ]
    assert "池" not in words.discover(text).cut("我们已经固态电池")


def test_cluster_gives_equal_lexicon(reviews, write, cluster):
    path = write("reviews.txt", "\n".join(reviews[:300]))
    assert words.discover(path, scheduler=cluster.scheduler_address).table.equals(words.discover(path).table)
