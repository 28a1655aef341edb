"""A synthetic challenge set. Each check yields whether each of its cases is handled correctly.

The examples are model-labelled. The recipe of the built-in data names none of them.
"""

import random
import string
from itertools import product

SURNAMES = (
    "张王李赵陈刘杨黄周吴徐孙胡朱高林何郭马罗梁宋郑谢韩唐冯董萧程曹袁邓许傅沈曾彭吕苏卢蒋蔡贾"
)
GIVEN_NAME_CHARACTERS = (
    "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超霞平刚英华玲飞鹏辉宇浩凯婷雪琳晨阳峰斌颖倩璐"
)
HEADLINE_PREDICATES = (
    "晒新居 怼网友 谈改革 携家人出游 曝恋情 获大奖 忆往事 赴美国 批乱象 赞队友 驳传闻 聊电影 "
    "访故乡 捐善款 拒采访 献新歌 揭内幕 夺冠军 诉公司 斥谣言 迎生日 秀厨艺 劝粉丝 邀好友"
).split()
OVERLAPS = {  # the key and the first character of each value also form a word
    "从": "中华人民共和国 中央银行 中学 中东 中心 中间 前线 小学 头部 事故 此处 业务 容器",
    "对": "外交部 外国人 象棋 话剧 手机 面包 比赛 方案 白宫 应用 立法 抗体 待遇 照片",
    "向": "上海 上级 下属 前辈 导师 日本 来宾 往事 阳台",
    "和": "平民 平台 服务员 尚书 解放军 气候 谐音 面包 好友",
    "与": "会计 会员 会议 其他 否定",
    "把": "手机 手表 握力 戏剧 关键 门票 柄子",
}
REDUPLICATING_ADJECTIVES = "静呆厚慢轻悄默深紧远高淡浓暖软甜傻冷圆长短薄细狠偷稳满红胖乖"
INTERJECTIONS = "哎呀 嗯 哈哈 哎 唉 哦 噢 哇 嘿 喂 咦 哎哟 呵呵 嘻嘻 哼 啊".split()
CLAUSES = "我忘了带钥匙 这个真好吃 你说得对 今天太冷了 原来是这样 他已经走了 我们明天再去".split()
TECHNICAL_TERMS = (
    "二甲双胍 氯吡格雷 阿托伐他汀 奥美拉唑 布洛芬 氨氯地平 头孢克肟 左氧氟沙星 美托洛尔 缬沙坦 "
    "地塞米松 阿奇霉素 西替利嗪 格列美脲 利伐沙班 氯雷他定 蒙脱石 孟鲁司特 舍曲林 奥司他韦 "
    "三氯蔗糖 四氢呋喃 二甲苯 六偏磷酸钠 聚氨酯 卡波姆 烟酰胺 玻尿酸 角鲨烷 石墨烯"
).split()
TERM_TEMPLATES = (
    "医生建议使用{}。 {}的副作用很小。 这里面含有{}吗？ 他对{}过敏。 {}不能和酒一起用。 "
    "我买了一些{}。 关于{}的研究很多。 加入少量{}即可。"
).split()
JOB_TITLES = "财政部长 外交部长 国防部长 教育部长 商务部长 卫生部长 司法部长 交通部长".split()
COUNTRIES = "美国 英国 法国 德国 日本 韩国 印度 巴西 埃及 泰国".split()
TOPICS = (
    "碳中和 元宇宙 区块链 大模型 云计算 新能源 碳达峰 短视频 物联网 芯片 算力 光伏 内卷 直播 "
    "盲盒 露营 网购 储能"
).split()
PRODUCTS = (
    "碎花裙 牛仔裤 羽绒服 连衣裙 运动鞋 帆布鞋 保温杯 电饭煲 洗衣机 充电宝 双肩包 太阳镜 雪地靴 "
    "格子衫 百褶裙 阔腿裤 针织衫 高跟鞋 蓝牙耳机 沐浴露 洗发水 防晒霜 加湿器 榨汁机"
).split()
RECENT_WORDS = (
    "碳达峰 网暴 玻尿酸 自媒体 美团 短视频 汉服 跨境 朋友圈 算法 韭菜 蔚来 "
    "撸猫 内耗 公众号 河长制 新常态 稳定币 网文 种草 后浪 硬核 暖男 奥密克戎 "
    "核酸 做题家 供给侧 搭子 云计算 螺蛳粉 松弛感 自贸区 吃瓜 比特币 摆烂 真人秀 "
    "盲盒 以太坊 生成式 铲屎官 延毕 数字化 饿了么 弹幕 鸿蒙 挖矿 科创板 饭圈 "
    "私域 上头 空巢 健康码 网约车 微信 密接 裸辞 云原生 学霸 智能体 卷王 "
    "月光族 喜茶 众筹 班味 独角兽 流量 锂电池 机器人 微服务 带货 防晒霜 绝绝子 "
    "代购 双减 医美 小镇 天花板 怼人 行程码 剧本杀 凤凰男 氪金 支付宝 塌房 "
    "薅羊毛 原神 知乎 应援 丁克 学渣 滴滴 植发 骑行 奶茶 鸡汤 新能源 "
    "碳交易 脑洞 破圈 破防 直播间 干饭人 比亚迪 大湾区 割韭菜 抖音 尬聊 全面屏 "
    "北交所 妈宝男 社牛 神兽 爽文 脱欧 团购 网游 方舱 折叠屏 社畜 物联网 "
).split()
RECENT_WORD_TEMPLATES = (
    "最近{}很受关注。 大家都在讨论{}这个话题。 我不太了解{}。 "
    "{}是什么意思？ 这篇文章分析了{}的影响。"
).split()
AABB_ADJECTIVES = (
    "干净 高兴 明白 清楚 漂亮 整齐 安静 认真 开心 舒服 简单 热闹 平安 仔细 老实 健康 快乐 普通 "
    "大方 踏实 轻松 马虎 辛苦 匆忙"
).split()


def get_covering_tags(segmenter, before, substring, after=""):
    """Return the tags of the words that overlap `substring` in its context."""
    start, end = len(before), len(before + substring)
    spans = segmenter.spans(before + substring + after, pos=True)
    return [tag for _, a, b, tag in spans if a < end and b > start]


def has_boundary(segmenter, before, after):
    return any(start == len(before) for _, start, _ in segmenter.spans(before + after))


def check_names_before_verbs(segmenter):
    rng = random.Random(1)
    for _ in range(400):
        name = rng.choice(SURNAMES) + rng.choice(GIVEN_NAME_CHARACTERS)
        yield has_boundary(segmenter, name, rng.choice(HEADLINE_PREDICATES))


def check_long_names_before_verbs(segmenter):
    """A three-character name before a verb must not be split."""
    rng = random.Random(2)
    for _ in range(400):
        name = rng.choice(SURNAMES) + "".join(rng.sample(GIVEN_NAME_CHARACTERS, 2))
        yield segmenter.cut(name + rng.choice(HEADLINE_PREDICATES))[0] == name


def check_overlapping_words(segmenter):
    for first, words in OVERLAPS.items():
        templates = [("", "进口"), ("他们", "说明了情况"), ("我", "的关系")]
        for word, (before, after) in product(words.split(), templates):
            yield has_boundary(segmenter, before + first, word + after)


def check_reduplicated_adjectives(segmenter):
    templates = [("", "地", "坐着"), ("", "的", "看着他"), ("他", "地", "说"), ("那", "的", "一片")]
    templates += [("她看着", "的", "书"), ("", "的", "，很好"), ("我们", "地", "走了")]
    for character, (before, particle, after) in product(REDUPLICATING_ADJECTIVES, templates):
        yield get_covering_tags(segmenter, before, 2 * character, particle + after)[0][0] in "adb"


def check_dates(segmenter):
    rng = random.Random(3)
    for _ in range(300):
        before = rng.choice(["", "会议于", "截至", "他生于"])
        before += rng.choice(["", f"{rng.randint(1950, 2030)}年"])
        before += str(rng.randint(1, 12))
        after = rng.choice(["", f"{rng.randint(1, 28)}日"])
        after += rng.choice(["", "，", "举行"])
        yield get_covering_tags(segmenter, before, "月", after) == ["t"]


def check_approximate_quantities(segmenter):
    classified_nouns = "所学校 家企业 名学生 个项目 人 件文物 座桥梁 种植物".split()
    for number, suffix, noun in product(
        "三千 两百 五十 一万 800 20".split(), "余多", classified_nouns
    ):
        for before in "", "全省有":
            tags = get_covering_tags(segmenter, before + number, suffix + noun[0], noun[1:])
            yield set(tags) <= ({"m", "n"} if noun == "人" else {"m", "q"})


def check_interjections(segmenter):
    for word, clause, punctuation in product(INTERJECTIONS, CLAUSES, "，！"):
        yield set(get_covering_tags(segmenter, "", word, punctuation + clause)) <= {"e", "o"}


def check_unknown_terms(segmenter):
    for term, template in product(TECHNICAL_TERMS, TERM_TEMPLATES):
        before, after = template.split("{}")
        yield {"nr", "ns", "nt", "m"}.isdisjoint(get_covering_tags(segmenter, before, term, after))


def check_job_titles(segmenter):
    for country, job_title, after in product(COUNTRIES, JOB_TITLES, ["", "表示", "访问中国"]):
        yield get_covering_tags(segmenter, country, job_title, after)[-1] == "n"


def check_topic_nouns(segmenter):
    for first, second in product(TOPICS, TOPICS):
        yield {"nr", "ns", "nt"}.isdisjoint(get_covering_tags(segmenter, "", f"{first}与{second}"))


def check_search_subwords(segmenter):
    cases = [(a + a + b + b, a + b) for a, b in AABB_ADJECTIVES] + [
        (name, name[:2]) for name in PRODUCTS
    ]
    for (word, subword), template in product(
        cases, ["{}", "她的{}", "{}的样子", "真是{}啊", "我要{}"]
    ):
        yield subword in [token for token, _, _ in segmenter.search(template.format(word))]


def check_resultative_verbs(segmenter):
    words = "看不起 来不及 受不了 对不起 想不到 忍不住 靠不住 吃不消 划不来 犯不着 看不惯 过不去 "
    words += "巴不得 少不了 谈不上 合不来 赶不上 信不过 看得起 来得及"
    for word, template in product(
        words.split(), ["我觉得{}啊", "这实在{}", "有点{}了", "怎么也{}"]
    ):
        yield word in segmenter.cut(template.format(word))


def check_words_with_letters(segmenter):
    words = "B超 K线 C位 H股 B股 O型 K歌 X射线 AA制 IP地址 SIM卡 维生素C"
    for word, template in product(
        words.split(), ["我觉得{}啊", "我们和{}", "这是{}的问题", "{}很好"]
    ):
        yield word in segmenter.cut(template.format(word))


def check_names_with_numerals(segmenter):
    for name in map("".join, product(SURNAMES[:20], "一三五九", "鸣峰林")):
        yield name in segmenter.cut(f"名单：{name}，共一人")


def check_number_affixes(segmenter):
    before = "本法 该条 简报 首轮 全书 附件 赛季 联赛 合同 条例 大奖及 我军 本章 名单 排名".split()
    for word, number, after in product(before, range(1, 40, 4), ["条", "页的内容"]):
        yield has_boundary(segmenter, word, f"第{number}{after}")
    for number, suffix, after in product(range(20, 900, 90), "多余", "年 种 次 天 人 家".split()):
        yield has_boundary(segmenter, f"已有{number}{suffix}", after + "了")


def check_recent_words(segmenter):
    for word, template in product(RECENT_WORDS, RECENT_WORD_TEMPLATES):
        yield word in segmenter.cut(template.format(word))


def check_urls(segmenter):
    rng, letters = random.Random(4), string.ascii_letters + string.digits
    for template in 100 * ["{}", "详情见{}", "好活动，地址：{} 快来"]:
        url = "http://t.cn/" + "".join(rng.choices(letters, k=7))
        yield not any("/" in name for name, *_ in segmenter.names(template.format(url)))


CHECKS = [
    check_resultative_verbs,
    check_words_with_letters,
    check_names_with_numerals,
    check_names_before_verbs,
    check_long_names_before_verbs,
    check_overlapping_words,
    check_reduplicated_adjectives,
    check_dates,
    check_approximate_quantities,
    check_interjections,
    check_unknown_terms,
    check_job_titles,
    check_topic_nouns,
    check_search_subwords,
    check_number_affixes,
    check_urls,
    check_recent_words,
]


def compute_pass_rate(check, segmenter):
    results = list(check(segmenter))
    return sum(results) / len(results)
