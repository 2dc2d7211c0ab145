"""Buildings and estates, beside the tenants that are named after them."""

from scripts.place_scenarios.world import Listing, Scenario, World, build_table

_ESTATE_KINDS = "家园 花园 花苑 新村 公寓 小区".split()
_TRADES = "面馆 咖啡 超市 烟酒 图文 房产 美容 民宿 幼儿园 便利店 水果 健身 火锅 网络科技 装饰".split()
_TENANT_FORMS = """{brand}{trade}{landmark}店 {brand}{trade}({landmark}店) {trade}{landmark} {landmark}{trade}
    {district}{landmark}{trade} {landmark}{brand}{trade} {brand}{trade} {brand}{trade}""".split()


def make_landmark_scenario(seed: int, landmark_count: int) -> Scenario:
    """Return two lists of `landmark_count` landmarks and their tenants, with addresses and points."""
    world = World(seed, landmark_count, spacing_m=250)
    sides: tuple[list[Listing], list[Listing]] = [], []
    copy_rate = world.choice([0, 0.6])
    for index in range(landmark_count):
        site = world.sample_site()
        landmark = world.choice([site.building, world.sample_brand() + world.choice(_ESTATE_KINDS)])
        spellings = [[landmark] * 6 + [world.city + landmark, f"{landmark}({site.road})"]]
        for trade in world.sample(_TRADES, world.choice([0, 1, 3, 6])):
            slots = {
                "brand": world.sample_brand(),
                "trade": trade,
                "landmark": landmark,
                "district": site.district,
            }
            form = world.choice(_TENANT_FORMS)
            forms = [form, form, world.choice(_TENANT_FORMS[:2])] if form.startswith("{brand}") else [form]
            spellings.append([form.format(**slots) for form in forms])
        for number, names in enumerate(spellings):
            shop_site = site._replace(number=site.number + 2 * number * world.is_drawn(0.5))
            listings = [
                world.make_listing(
                    10 * index + number,
                    world.choice(names),
                    world.write_address(shop_site, landmark),
                    site,
                    20,
                )
                for _ in sides
            ]
            if world.is_drawn(copy_rate):
                listings[1] = listings[0]._replace(name=listings[1].name)
            for side, listing in zip(sides, listings, strict=True):
                if index + number == 0 or world.is_drawn(0.6):
                    side.append(listing)
    return Scenario(*(build_table(side, ("address", "lng", "lat")) for side in sides))
