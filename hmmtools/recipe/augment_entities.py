"""Replaces the entities of annotated texts by names from the gazetteers, or by synthetic ones.

The corpora have few rare surnames, anonymized names, Latin names, company names with brackets or
adjacent entities, so the models would not learn them otherwise.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from hmmtools.recipe.entity_corpora import ENTITY_TYPES, AnnotatedText, Entity, read_lines

SURNAME_POWER = 0.5  # a surname is drawn in proportion to its number of names ** this
COMPOUND_SURNAMES = """
欧阳 司马 上官 诸葛 东方 皇甫 尉迟 公孙 慕容 令狐 夏侯 司徒 长孙 宇文 轩辕 端木 南宫 独孤 西门 申屠
闻人 澹台 濮阳 太史 钟离 赫连 呼延 司空 淳于 拓跋 万俟 百里 东郭 左丘 完颜 鲜于
""".split()
# How judgments and news anonymize a given name; # is a digit.
ANONYMIZED_NAMES = "某 某 某某 某某 x# #某 #某某 某甲 某乙 某丙 # 某# × ×× XX X xx * **".split()
INDUSTRIES = """
科技 电子 贸易 投资 实业 建设 食品 医药 信息技术 网络科技 物流 置业 咨询 文化传媒 机械 能源 汽车
""".split()
COMPANY_SUFFIXES = "有限公司 有限公司 股份有限公司 有限责任公司 集团 公司".split()
FIRM_PROFESSIONS = "律师 会计师 税务师".split()
SYMBOLS = [*"㊣★☆※●◆■▲→♥√✔①②~～|@#_*😀🎉", "(^o^)", "ヽ(^_^)ノ", "(≧▽≦)", "^_^", "T_T"]
# The gazetteers have no Latin names, but these texts give them beside their translations.
LATIN_SOURCES = "voa_news_hans", "wikipedia2_hans"
LATIN_PERSON = re.compile(r"·[一-鿿]+ ?[（(]([A-Z][a-z]+ [A-Z][a-z]+)[）)]")
LATIN_ORGANIZATION = re.compile(
    r"(?:公司|集团|组织|协会|银行|巨头)[（(]?([A-Z][A-Za-z]+)[）)一-鿿]"
)
COMMON_MENTION_COUNT = 300  # the most frequent of each type
ADJACENT_RATE, SYMBOL_RATE = 0.08, 0.03  # of replaced entities


class EntityReplacer:
    def __init__(self, open_directory: str, texts: Iterable[AnnotatedText]) -> None:
        """The entities of `texts` are used as replacements too."""
        self.rng = rng = random.Random(1)

        def make_sampler(name: str) -> Callable[[], str]:
            entries = list(read_lines(Path(open_directory, name + ".txt")))
            return lambda: rng.choice(entries)

        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for text, entities in texts:
            for start, end, entity_type in entities:
                counts[entity_type][text[start:end]] += end - start > 1
        self.mentions = {x: list(+counts[x]) for x in ENTITY_TYPES}
        self.common_mentions = {
            x: [mention for mention, _ in counts[x].most_common(COMMON_MENTION_COUNT)]
            for x in ENTITY_TYPES
        }
        chinese_names = list(read_lines(Path(open_directory, "gazetteers/person_chinese.txt")))
        self.surnames = [
            surname
            for surname, count in Counter(name[0] for name in chinese_names).items()
            for _ in range(int(count**SURNAME_POWER) - 1)
        ]
        draw_chinese = make_sampler("gazetteers/person_chinese")
        draw_foreign = make_sampler("gazetteers/person_transliterated")
        self.draw_brand = make_sampler("gazetteers/company_short_and_brands")
        self.draw_division = make_sampler("lexicon/places_cn")
        self.generators: dict[str, dict[Callable[[], str], int]] = {  # with their weights
            "nr": {
                lambda: rng.choice(self.mentions["nr"]): 6,
                draw_chinese: 4,
                lambda: rng.choice(self.surnames) + draw_chinese()[1:]: 3,
                lambda: rng.choice(COMPOUND_SURNAMES) + draw_chinese()[1:]: 1,
                lambda: draw_chinese()[0] + self.generate_anonymized_name(): 1,
                make_sampler("gazetteers/zhwiki_person"): 2,
                draw_foreign: 2,
                lambda: f"{draw_foreign()}·{draw_foreign()}": 1,
            },
            "ns": {
                lambda: rng.choice(self.mentions["ns"]): 6,
                self.draw_division: 2,
                make_sampler("gazetteers/zhwiki_place"): 1,
                make_sampler("gazetteers/places_geonames"): 1,
            },
            "nt": {
                lambda: rng.choice(self.mentions["nt"]): 10,
                make_sampler("gazetteers/zhwiki_org"): 4,
                make_sampler("gazetteers/universities_cn"): 1,
                self.draw_brand: 2,
                self.generate_company_name: 3,
            },
        }

    def add_latin_names(self, open_directory: str) -> None:
        """Draw Latin names too, of which the teacher misses many."""
        sources = "".join(
            Path(open_directory, "raw", f"{x}.txt").read_text("utf-8") for x in LATIN_SOURCES
        )
        latin_people = sorted(set(LATIN_PERSON.findall(sources)))
        latin_organizations = sorted(set(LATIN_ORGANIZATION.findall(sources)))
        self.generators["nr"][lambda: self.rng.choice(latin_people)] = 2
        self.generators["nt"][lambda: self.rng.choice(latin_organizations)] = 4

    def generate_anonymized_name(self) -> str:
        return self.rng.choice(ANONYMIZED_NAMES).replace("#", self.rng.choice("1112234"))

    def generate_company_name(self) -> str:
        choose = self.rng.choice
        location = choose(self.common_mentions["ns"])
        brand = self.draw_brand()[: choose([2, 2, 3, 4])]
        bracketed = choose(["（{}）", "（{}）", "({})"]).format(location)
        industry, suffix = choose(INDUSTRIES), choose(COMPANY_SUFFIXES)
        if self.rng.random() < 0.15:
            industry, suffix = choose(FIRM_PROFESSIONS), "事务所"
        prefixes = (
            location + brand + industry,
            brand + industry + bracketed,
            brand + bracketed + industry,
        )
        return choose(prefixes) + suffix

    def generate_mentions(self, entity_type: str) -> list[str]:
        """Return one name, or several that follow each other without a separator."""
        if self.rng.random() < ADJACENT_RATE:
            return self.rng.sample(self.common_mentions[entity_type], self.rng.choice([2, 2, 3, 4]))
        weights = self.generators[entity_type]
        return [self.rng.choices(list(weights), list(weights.values()))[0]()]

    def draw_symbol(self) -> str:
        return self.rng.choice(SYMBOLS) if self.rng.random() < SYMBOL_RATE else ""

    def replace_entities(self, annotated: AnnotatedText) -> AnnotatedText:
        """Replace each entity, except an abbreviation of one character."""
        (text, entities), new_text, offset = annotated, "", 0
        new_entities: list[Entity] = []
        for start, end, entity_type in entities:
            mentions = self.generate_mentions(entity_type) if end - start > 1 else [text[start]]
            new_text += text[offset:start] + self.draw_symbol()
            for mention in mentions:
                new_entities.append((len(new_text), len(new_text + mention), entity_type))
                new_text += mention
            new_text, offset = new_text + self.draw_symbol(), end
        return new_text + text[offset:], new_entities
