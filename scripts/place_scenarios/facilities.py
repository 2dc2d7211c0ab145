"""Car parks and other facilities with generic names, whose addresses and points one list often copies."""

from scripts.place_scenarios.world import Scenario, Site, World, build_table

_KINDS = "停车场 停车场 停车场 地下停车场 公共厕所 充电站 自行车租赁点 快递柜".split()
_COLUMN_SETS = (("address", "lng", "lat"), ("address", "lng", "lat"), ("address",))


def make_facility_scenario(seed: int, facility_count: int) -> Scenario:
    """Return two lists of about `facility_count` facilities."""
    world = World(seed, facility_count, spacing_m=130 if facility_count > 100 else 300)
    copy_rate, left, right = world.choice([0.3, 0.6, 0.9]), [], []
    for entity in range(facility_count):
        site, kind = world.sample_site(), world.choice(_KINDS)
        original = world.make_listing(
            entity, _write_name(world, kind, site), world.write_address(site, vague_rate=0.5), site, 15
        )
        other = world.make_listing(
            entity, _write_name(world, kind, site), world.write_address(site, vague_rate=0.5), site, 15
        )
        if world.is_drawn(copy_rate):
            other = (
                original._replace(name=other.name)
                if world.is_drawn(0.7)
                else other._replace(address=original.address)
            )
        if entity == 0 or world.is_drawn(0.75):
            left.append(original)
        if entity == 0 or world.is_drawn(0.75):
            right.append(other)
    columns = _COLUMN_SETS[seed % len(_COLUMN_SETS)]
    return Scenario(build_table(left, columns), build_table(right, columns))


def _write_name(world: World, kind: str, site: Site) -> str:
    direction = world.sample_word("direction")
    return world.choice(
        [
            kind,
            kind,
            f"{kind}({site.road})",
            f"{kind}({site.building}{direction})",
            *[site.building + kind] * 2,
        ]
    )
