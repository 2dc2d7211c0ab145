"""Two lists of one chain's stores: branches that are worded differently, siblings, and few shared columns."""

import re
from typing import NamedTuple

from scripts.place_scenarios.world import Listing, Scenario, Site, World, build_table

_POINT = ("lng", "lat")
COLUMN_PAIRS = (
    (("address",), _POINT),
    ((), ()),
    (("address", *_POINT), _POINT),
    (("address", "district"), ("address", *_POINT)),
    (("address", *_POINT), ("address", *_POINT)),
    (("address",), ("address",)),
    (("address", "district", "phone", *_POINT), ("address", "district", "phone", *_POINT)),
)
_SIBLING_QUALIFIERS = [
    text.split("|")
    for text in """|二|三 |2|3 一|二|三 1F|2F|B1 |3楼|B1 一期|二期|三期 |二期|三期 南区|北区|东区 A馆|B馆|C座
    T1|T2|T3 T2国内|T2国际|T1到达 出发|到达|南广场 |精选|地铁站 |办公楼|内街 南入口|北入口|影城""".split()
]
_BUILDING_SUFFIX = re.compile("(?:生活|购物|商业|国际)?(?:广场|中心|大厦|商城|科技园|市场|城)$")
_ROAD_SUFFIX = re.compile("[东西南北]?(?:路|街|大道|巷)$")


class Store(NamedTuple):
    brand: str
    site: Site
    stem: str
    qualifier: str
    inside: str
    phone: str


def make_chain_scenario(seed: int, store_count: int) -> Scenario:
    """Return two lists of about `store_count` stores. `seed` also selects the columns and the styles."""
    world = World(seed, store_count, spacing_m=(350, 900, 2000)[seed % 3])
    left_columns, right_columns = COLUMN_PAIRS[seed % len(COLUMN_PAIRS)]
    has_brand, other_brand_count = not world.is_drawn(0.15), world.choice([0, 0, 1, 4])
    brands = [world.sample_brand() + world.choice(["", "", "咖啡", "便利店", "大药房"]) for _ in range(5)]
    stores = _make_stores(world, brands[0] if has_brand else "", store_count)
    if has_brand:
        stores += _make_other_brands(world, stores, brands[1 : other_brand_count + 1])
    variation_rate, error_m = world.choice([0.03, 0.12, 0.12, 0.25]), world.choice([8, 20, 50])
    tables = []
    for side, columns in enumerate((left_columns, right_columns)):
        coverage, is_single_brand = world.choice([0.4, 0.7, 0.7, 0.9, 1]), side == 0 and world.is_drawn(0.7)
        listings = []
        for entity, store in enumerate(stores):
            if entity == 0 or (
                world.is_drawn(coverage) and not (is_single_brand and store.brand != stores[0].brand)
            ):
                for _ in range(1 + world.is_drawn(0.015)):
                    listings.append(_list_store(world, entity, store, variation_rate * (0.5 + side), error_m))
        tables.append(build_table(listings, columns))
    return Scenario(*tables)


def make_small_chains_scenario(seed: int, brand_count: int) -> Scenario:
    """Return two lists of many brands with a few stores each, which are weighted as in a tiny table."""
    world = World(seed, brand_count, spacing_m=(150, 500)[seed % 2])
    stores, branchless_rate = [], world.choice([0, 0.15, 0.4])
    for _ in range(brand_count):
        brand = world.sample_brand() + world.choice(["", "", "咖啡", "小吃", "便利店"])
        brand_stores = _make_stores(world, brand, world.choice([1, 2, 2, 3]))
        first = brand_stores[0]
        similar_stem = world.choice(
            [world.replace_by_homophone(first.stem[:2]), world.sample_word("scenery") + first.stem[1:]]
        )
        if world.is_drawn(0.6) and similar_stem not in (store.stem for store in brand_stores):
            brand_stores.append(Store(brand, world.sample_site(), similar_stem, "", "", first.phone[::-1]))
        if world.is_drawn(branchless_rate):
            brand_stores = [store._replace(stem="") for store in brand_stores if not store.qualifier]
        stores += brand_stores
    tables = []
    for columns in COLUMN_PAIRS[seed % len(COLUMN_PAIRS)]:
        listings = [
            _list_store(world, entity, store, 0.06 * bool(store.stem), 20)
            for entity, store in enumerate(stores)
            if world.is_drawn(0.55)
        ]
        tables.append(build_table(listings, columns))
    return Scenario(*tables)


def _make_stores(world: World, brand: str, count: int) -> list[Store]:
    stores: dict[str, Store] = {}
    sibling_rate = world.choice([0.04, 0.1, 0.2])
    while len(stores) < count:
        site = world.sample_site()
        stem = world.choice(
            [site.building] * 3 + [site.road, _ROAD_SUFFIX.sub("", site.road) or site.road, site.area] * 2
        )
        if stores and world.is_drawn(0.05):  # 中远店 and 中原店 are two stores.
            other_stem = world.choice(list(stores))
            stem = world.replace_by_homophone(other_stem) if len(other_stem) == 2 else stem
        qualifiers = [""]
        if world.is_drawn(sibling_rate):
            qualifiers = world.choice(_SIBLING_QUALIFIERS)[: world.choice([2, 2, 3])]
        for qualifier in qualifiers:
            is_indoor = stem == site.building
            store_site = site
            if qualifier:
                nearby = world.sample_site(site, 40 if is_indoor else 400)
                store_site = site._replace(
                    x=nearby.x, y=nearby.y, number=site.number if is_indoor else nearby.number
                )
            inside = f"{site.building}{world.randint(1, 4)}层" if is_indoor else ""
            phone = str(world.randint(20_000_000, 89_999_999))
            stores.setdefault(stem + qualifier, Store(brand, store_site, stem, qualifier, inside, phone))
    return list(stores.values())


def _make_other_brands(world: World, stores: list[Store], brands: list[str]) -> list[Store]:
    """Other chains have their own stores, and some in the same buildings under the same branch names."""
    others = []
    for brand in brands:
        others += _make_stores(world, brand, len(stores) // 4 + 1)
        neighbors = world.sample(stores, len(stores) // 6)
        others += [store._replace(brand=brand, phone=store.phone[::-1]) for store in neighbors]
    return list({(store.brand, store.stem + store.qualifier): store for store in others}.values())


def _list_store(world: World, entity: int, store: Store, variation_rate: float, error_m: float) -> Listing:
    branch = _vary_branch(world, store) if world.is_drawn(variation_rate) else store.stem + store.qualifier
    city = world.city if world.is_drawn(variation_rate) else ""
    branch = branch and city + branch + world.choice(
        ["店", "店", "店", "餐厅", "分店"] if store.brand else ["店"]
    )
    name = (
        f"{store.brand}({branch})" if store.brand and branch else store.brand or branch or f"{store.stem}店"
    )
    address = world.write_address(store.site, store.inside, vague_rate=variation_rate + 0.05)
    return world.make_listing(
        entity, name, address, store.site, error_m, store.phone if world.is_drawn(0.6) else ""
    )


def _vary_branch(world: World, store: Store) -> str:
    site, stem, qualifier = store.site, store.stem, store.qualifier
    if stem == site.building:
        short_forms = [_BUILDING_SUFFIX.sub("", stem) or stem, stem.removeprefix(site.area)]
    elif stem == site.area:
        short_forms = [stem + world.choice(["镇", "站", "地铁站", "新城"]), site.district[:-1] + stem]
    else:
        short_forms = [site.road if stem != site.road else _ROAD_SUFFIX.sub("", stem) or stem] * 2
    return world.choice(
        [
            *(form + qualifier for form in short_forms * 3),
            site.district[:-1] + stem + qualifier,
            world.choice(["新" + stem, world.replace_by_homophone(stem) if len(stem) > 3 else stem])
            + qualifier,
            stem if qualifier else stem + world.choice(["1", "1F", "一期", "旗舰"]),
            world.choice([site.road, site.area, site.building]),
            world.choice([site.road, site.area, site.building]),
            "",
        ]
    )
