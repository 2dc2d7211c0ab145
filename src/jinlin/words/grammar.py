"""Closed classes of Chinese, in simplified and traditional characters."""

from jinlin.words.alphabet import NUMBER

# Each class is an input of the discovery networks: changing one requires refitting the weights.
CHARACTER_CLASSES = {
    "number": chr(NUMBER),
    "numeral": "〇零一二三四五六七八九十两兩几幾第",
    "magnitude": "百千万萬亿億",
    "date": "年月日",
    "measure": "个個位种種次条條件名项項张張只隻岁歲元",
    "possessive": "的",
    "particle": "了着著过過吗嗎呢吧啊呀",
    "linker": "地得之所",
    "conjunction": "和与與及或而并並但",
    "preposition": "在对對把被从從向给給让讓将將由为為以于於",
    "negation": "不没沒未无無",
    "adverb": "也都就还還又很更最已再才却卻便较較",
    "verb": "是有说說要能会會可",
    "pronoun": "我你他她它您咱",
    "determiner": "这這那此该該每各某其哪",
    "locative": "上下中里裡裏内內外前后後间間时時",
    "direction": "来來去出到起",
    "plural": "们們",
    "suffix": "性化者子儿兒然",
}
SURNAMES = (
    "李刘劉陈陳杨楊赵趙吴吳徐孙孫朱郭郑鄭宋韩韓冯馮邓鄧曹彭肖董袁"
    "潘蒋蔣蔡杜苏蘇魏吕呂沈姚卢盧崔谭譚汪廖贾賈韦韋邹鄒孟薛秦邱尹邵"
)
# These are also common words or morphemes.
AMBIGUOUS_SURNAMES = (
    "王张張黄黃周马馬胡何高林罗羅梁谢謝唐许許曾田余叶葉程丁任姜钟鐘陆陸范金石夏方白江史毛武关關鲁魯"
)

# The lists below only classify entries and keywords. They do not affect the segmentation.
PRE_VERBAL_WORDS = frozenset(
    """
    很 太 挺 蛮 蠻 更 最 真 不 没 沒 也 都 就 还 還 又 再 才 别 別 要 能 会 會 想 非常 比较
    比較 特别 特別 十分 相当 相當 有点 有點 没有 沒有 不是 不太 不能 不会 不會 还是 還是 可以 已经
    已經 一直 应该 應該
    """.split()
)
"""Adverbs and auxiliaries. A word that often follows them is a verb or an adjective."""
FUNCTION_WORDS = frozenset(word for word in PRE_VERBAL_WORDS if len(word) > 1) | frozenset(
    """
    我们 我們 你们 你們 他们 他們 她们 自己 大家 什么 什麼 怎么 怎麼 这个 這個 那个 那個 这么 這麼
    那么 那麼 这样 這樣 那样 这种 這種 这些 這些 那些 这里 這裡 那里 一个 一個 一些 一下 一点 一點
    一起 一定 一般 一样 一樣 所有 很多 其他 其中 因为 因為 所以 但是 可是 不过 不過 而且 如果 虽然
    雖然 然后 然後 或者 以及 并且 由于 由於 对于 對於 关于 關於 通过 通過 为了 為了 作为 作為 用于
    用於 适用 適用 适合 適合 就是 也是 都是 只是 总是 真是 只有 还有 還有 还算 不要 只能 能够 可能
    必须 必須 需要 值得 真的 根本 实在 确实 居然 竟然 绝对 完全 再也 继续 主要 容易 起来 起來 出来
    出來 下来 过来 来说 以后 以後 之后 之後 之前 以前 以上 以下 左右 现在 現在 今天 昨天 明天 早上
    中午 上午 下午 晚上 下次 时候 時候 感觉 感覺 觉得 覺得 认为 認為 希望 喜欢 喜歡 知道 发现 發現
    看到 收到 不错 不錯 谢谢 謝謝
    """.split()
)
"""Words of two characters that are never part of a term, and never keywords."""
NUMERALS = "〇零一二三四五六七八九十百千万萬两兩几幾半"
MEASURE_WORDS = (
    "个個本次天年月日号號件条條只张張位种種款家间間层層元块塊分星晚遍页頁岁歲米斤克寸瓶盒包袋双雙"
    "台套片颗顆粒支根点點折倍名些周份句篇章册箱楼樓"
)
PHRASE_INITIALS = (
    "我你他她它您这這那很也都就还還又再才挺蛮蠻太更较較不没沒别別是在有的了和与與但而或让讓被给給"
)
PHRASE_FINALS = (
    "的了着著过過吗嗎吧啊呢呀哦啦嘛是在有到得不也都就还還很太没沒和与與及或我你他她它这這那个個们們等"
)
VERBAL_INITIALS = (
    "该該每把最要会會能想从從对對离離跟比像之其所已只真好先偏超够夠难難刚剛看说說去来來到用买"
    "買找问問做搞吃住拿送卖賣听聽叫写寫玩进進另"
)
VERBAL_FINALS = "上下里裡中内內时時后後前地好多来來去起出完给給说說要会會能为為于於以之买買吃看用住穿死"
"""Common verbs, prepositions and complements, which many words of two characters also start or end with."""
PHRASE_MEDIALS = "的了很也太挺不到个個完是买買"
