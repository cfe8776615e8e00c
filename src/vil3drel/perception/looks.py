"""What a picture of a category may show besides its plain name. Model-labelled, from general knowledge."""


def _table(text: str) -> dict[str, tuple[str, ...]]:
    rows = (line.strip().split(": ") for line in text.strip().splitlines())
    return {name: tuple(phrases.split(", ")) for name, phrases in rows}


OTHER_LOOKS = _table(
    """
    picture: framed picture on a wall, framed painting
    door: closed door in a door frame, wooden door
    mirror: framed mirror
    person: man, woman, person sitting
    monitor: computer monitor, black computer screen
    tv: television
    mouse: computer mouse
    keyboard: computer keyboard
    plant: potted plant
    flowers: vase of flowers
    lamp: table lamp, desk lamp
    couch: sofa
    dresser: chest of drawers
    wardrobe: closet
    cabinet: cupboard
    kitchen cabinet: row of kitchen cupboards
    trash can: waste basket
    computer tower: desktop pc case
    paper: sheet of paper, pile of papers
    magazine: brochure
    book: book cover, open book, paperback book, hardcover book, textbook
    sign: price tag
    shoes: foot in a shoe
    glass: drinking glass
    mug: coffee mug, ceramic mug, mug seen from above
    cup: plastic cup
    box: product packaging box, small cardboard package
    cereal box: box of breakfast cereal
    can: tin can, can of nuts
    canister: round tin with a lid, cylindrical container, cookie tin
    soup can: can of tomato soup
    meat can: can of spam
    mustard bottle: squeeze bottle of yellow mustard
    bottle: plastic bottle
    milk carton: tetra pak
    wipes: tub of cleaning wipes
    drill: cordless power drill
    toy block: lego brick
    orange: orange fruit
    banana: bunch of bananas
    bench: upholstered bench, wooden bench
    ottoman: tufted ottoman, storage ottoman
    nightstand: bedside table with drawers
    vase: decorative vase, ceramic vase
    pillow: cushion, bed pillow, throw pillow
    spice jar: spice container with a shaker lid
    storage bin: plastic storage box
    bag: cloth bag
    binder: ring binder
    ceiling light: fluorescent ceiling light
    wall lamp: wall sconce
    jar: ceramic jar with a lid
    figurine: decorative sculpture
    armchair: lounge chair
    chair: wooden chair
    desk: cluttered desk
    """
)

PARTS = _table(
    """
    bed: headboard, footboard of a bed, bed frame
    dresser: drawer
    table: table leg, edge of a table
    chair: back of a chair, chair leg, slatted wooden chair back, top rail of a chair, chair seat
    couch: sofa armrest, sofa seat
    cabinet: cabinet door
    lamp: lampshade, lamp base
    mug: mug handle
    laptop: laptop keyboard, laptop screen
    bottle: bottle cap
    drill: drill battery
    person: hand, leg, face
    mirror: mirror frame
    """
)

# What a mask may be when it is no object at all.
BACKGROUND = (
    "shadow",
    "blank wall",
    "corner of a room",
    "patch of floor",
    "carpet texture",
    "wood grain surface",
    "empty table top",
    "ceiling tile",
    "baseboard",
    "blurry background",
    "blurry photo",
    "dark blur",
    "glare on a table",
    "concrete floor",
    "tiled wall",
    "carpeted floor",
)

# Categories that most homes and offices have, against the hundreds that few do.
_COMMON = """
    door, chair, office chair, armchair, stool, bench, couch, bed, table, coffee table, desk, nightstand, dresser,
    cabinet, kitchen cabinet, wardrobe, bookshelf, shelf, counter, toilet, refrigerator, trash can, backpack, shoes,
    person, plant, window, curtain, picture, mirror, whiteboard, tv, wall cabinet, towel, sink, pillow, bag, lamp,
    monitor, laptop, keyboard, mouse, cell phone, telephone, remote control, printer, book, magazine, paper, pen,
    scissors, vase, flowers, box, cardboard box, cereal box, cracker box, cookie box, milk carton, juice carton,
    can, soda can, soup can, canister, bottle, water bottle, mustard bottle, ketchup bottle, jar, mug, cup, glass,
    kettle, bowl, plate, pot, microwave, apple, banana, orange, drill, ball, toy block
"""
COMMON = frozenset(map(str.strip, _COMMON.split(",")))
