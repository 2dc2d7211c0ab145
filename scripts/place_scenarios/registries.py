"""An official register against a map: formal names, campuses, and many children at the parent's address."""

from typing import NamedTuple

from scripts.place_scenarios.world import Listing, Scenario, Site, World, build_table


class Sector(NamedTuple):
    trades: str
    """`a/b` is a trade and its short form."""
    public_trades: str
    """These are named after a district or a number."""
    owners: str
    children: str
    neighbors: str
    """Other kinds of business, which may share the brand."""


_SECTORS = (
    Sector(
        "医院/医院 医院/医院 中医医院/中医院 中西医结合医院/医院 口腔医院/口腔 眼科医院/眼科 "
        "妇产医院/妇儿医院 骨科医院/中医骨科医院 康复医院/医院 医疗美容医院/整形医院 护理院/护理院",
        "医院 人民医院 中医医院 妇幼保健院 中心医院 精神病医院 社区卫生服务中心",
        "医科大学附属 医学科学院 中医药大学 {brand}医院管理有限公司 {brand}医学研究院 {brand}集团",
        "医疗美容 儿科放射 健康大课堂 门诊体检 食堂 便民超市 急救站 家属院 体检 口腔诊所 肿瘤治疗 药学部 "
        "产房 体检中心 太平间 住院楼 急诊 收费窗口 东区 分院 职工之家",
        "大药房 诊所 门诊部 宠物医院 医疗器械 中医馆 口腔诊所 社区卫生服务站",
    ),
    Sector(
        "小学/小学 实验小学/实小 中学/中学 实验学校/学校 外国语学校/外语学校 幼儿园/幼儿园 "
        "职业技术学院/职业学院",
        "中学 小学 实验中学 中心小学 幼儿园 职业高中",
        "师范大学附属 教育科学研究院 {brand}教育集团 {brand}教育投资有限公司",
        "图书馆 体育场 食堂 教学楼 学生公寓 家属院 教务处 附属幼儿园 初中部 艺术中心 "
        "篮球场 北校区 传达室 礼堂",
        "培训中心 书店 文具店 托管班 琴行 驾校",
    ),
    Sector(
        "大酒店/酒店 国际酒店/酒店 宾馆/宾馆 商务酒店/酒店 度假村/度假酒店 养老院/养老公寓 博物馆/博物馆",
        "宾馆 文化馆 图书馆 博物馆 敬老院 体育中心",
        "{brand}酒店管理有限公司 {brand}投资有限责任公司 {brand}旅游集团",
        "中餐厅 西餐厅 大堂吧 宴会厅 游泳池 健身中心 会议中心 贵宾楼 商务中心 咖啡厅 "
        "纪念品商店 员工宿舍 二期",
        "超市 饭店 足浴 旅行社 茶楼 公寓",
    ),
)
_POINT = ("lng", "lat")
_COLUMN_PAIRS = (
    (("address", "district"), ("address", "district", "phone", *_POINT)),
    (("address",), ("address",)),
    (("address", "district"), ("address", *_POINT)),
    (("address", "phone", *_POINT), ("address", "district", "phone", *_POINT)),
    ((), _POINT),
)
_NUMERALS = "一 二 三 四 五 六 十三 二十四".split()


class Institution(NamedTuple):
    site: Site
    brand: str
    formal_name: str
    short_names: list[str]


def make_registry_scenario(seed: int, institution_count: int) -> Scenario:
    """Return a register of `institution_count` institutions, and a larger map that lists most of them."""
    world = World(seed, institution_count, spacing_m=1200)
    sector = _SECTORS[seed % 4 % len(_SECTORS)]
    institutions = [_make_institution(world, sector) for _ in range(institution_count)]
    institutions = list({institution.formal_name: institution for institution in institutions}.values())
    register, listings = [], []
    child_rate, equal_rate = world.choice([0, 0.15, 0.3]), world.choice([0.3, 0.5, 0.6])
    for entity, institution in enumerate(institutions):
        site, phone = institution.site, str(world.randint(20_000_000, 89_999_999))
        if entity == 0 or world.is_drawn(0.8):
            register.append(
                world.make_listing(
                    entity, institution.formal_name, _write_formal_address(world, site), site, 30, phone
                )
            )
        is_equal = world.is_drawn(equal_rate)
        name = institution.formal_name if is_equal else world.choice(institution.short_names)
        if entity == 0 or world.is_drawn(0.75):
            # A register's address may be out of date, or that of another entrance.
            has_moved = world.is_drawn(0.08 if is_equal else 0.02)
            map_site = (
                site._replace(road=world.sample_word("road_name"), number=world.randint(1, 99))
                if has_moved
                else site
            )
            suffix = f"({map_site.road})" if world.is_drawn(0.06) else ""
            address = world.write_address(map_site, vague_rate=0.2)
            listings.append(world.make_listing(entity, name + suffix, address, site, 30, phone))
        related = _make_children(world, sector, name, site) if world.is_drawn(child_rate) else []
        related += _make_namesakes(world, sector, institution)
        for other_name, other_site in related:
            address = world.write_address(other_site, vague_rate=0.15)
            other_phone = phone if other_site == site and world.is_drawn(0.2) else ""
            listings.append(
                world.make_listing(-1 - len(listings), other_name, address, other_site, 40, other_phone)
            )
    left_columns, right_columns = _COLUMN_PAIRS[seed % len(_COLUMN_PAIRS)]
    return Scenario(
        build_table(register, left_columns), build_table(_drop_repeated_names(listings), right_columns)
    )


def _make_institution(world: World, sector: Sector) -> Institution:
    site, city, brand = world.sample_site(), world.city, world.sample_brand()
    district = site.district
    if world.is_drawn(0.25):
        trade = world.choice(["", "", f"第{world.choice(_NUMERALS)}", site.area]) + world.choice(
            sector.public_trades.split()
        )
        if world.is_drawn(0.3):
            return Institution(site, brand, f"{city}市{trade}", [f"{city}{trade}", f"{city}市{trade}"])
        short_names = [f"{district}{trade}", f"{city}{district[:-1]}{trade}", f"{district[:-1]}{trade}"]
        return Institution(site, brand, f"{city}市{district}{trade}", short_names)
    trade, short_trade = world.choice(sector.trades.split()).split("/")
    owner = world.choice(["", "中国", city]) + world.choice(sector.owners.split()).format(
        brand=world.sample_brand()
    )
    prefix = world.choice(
        [city] * 5 + [f"{city}市", f"{city}市{district}", city + district[:-1], owner, owner + city]
    )
    alias = f"({city}市{district}{site.area}{short_trade})" if world.is_drawn(0.1) else ""
    short_names = (
        [brand + trade] * 3 + [city + brand + trade] * 3 + [brand + short_trade, city + brand + short_trade]
    )
    return Institution(
        site,
        brand,
        prefix + brand + trade + alias,
        short_names + [alias[1:-1], *[prefix + brand + trade] * 3] * (3 * bool(alias)),
    )


def _write_formal_address(world: World, site: Site) -> str:
    detail = world.choice(
        [
            "",
            "",
            "",
            "院1号楼",
            f"{site.building}1至3层",
            f"、{site.district}{world.sample_word('road_name')}9号",
        ]
    )
    city, area = world.choice([f"{world.city}市", ""]), world.choice(["", "", site.area])
    return f"{city}{site.district}{area}{site.road}{site.number}号{detail}"


def _make_children(world: World, sector: Sector, parent_name: str, site: Site) -> list[tuple[str, Site]]:
    suffixes = world.sample(sector.children.split(), world.choice([1, 1, 2, 4, 8]))
    return [(parent_name + world.choice(["", "", "", "-"]) + suffix, site) for suffix in suffixes]


def _make_namesakes(world: World, sector: Sector, institution: Institution) -> list[tuple[str, Site]]:
    """Return other places with much the same name: other sites of the brand, and other kinds of business."""
    namesakes = []
    if world.is_drawn(0.25):
        namesakes.append((world.choice(institution.short_names), world.sample_site()))
    if world.is_drawn(0.08):
        site = world.sample_site()
        campus = world.choice(
            [f"({site.area}院区)", f"{site.area}分院", f"({site.road})", f"({site.area}分部)"]
        )
        namesakes.append((institution.formal_name + campus, site))
    for _ in range(2):
        brand = institution.brand if world.is_drawn(0.15) else world.sample_brand()
        site = institution.site if world.is_drawn(0.08) else world.sample_site()
        namesakes.append(
            (world.choice(["", world.city]) + brand + world.choice(sector.neighbors.split()), site)
        )
    return [(name, site) for name, site in namesakes if name != institution.formal_name]


def _drop_repeated_names(listings: list[Listing]) -> list[Listing]:
    """A map rarely gives two places exactly the same name."""
    ordered = sorted(listings, key=lambda listing: listing.entity >= 0)
    return list({listing.name: listing for listing in ordered}.values())
