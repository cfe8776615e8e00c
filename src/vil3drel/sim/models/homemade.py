"""Models built from solids, for what the furniture library lacks: fruit, packages, crockery and desk things.

Each function makes one variant from its generator. A part with no `rgb` takes the item's paint.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from vil3drel.sim.models.mesh import POSITION, RGB, Part
from vil3drel.sim.models.shapes import LYING, block, cylinder, lathe, oval, panel, tube
from vil3drel.sim.models.textures import Rgb, label, outdoors, painting, surface

WHITE, STEEL, DARK, STALK, LEAF = (255, 255, 255), (160, 162, 167), (35, 35, 38), (85, 60, 35), (60, 120, 45)
RED, GREEN, YELLOW, ORANGE = (195, 32, 30), (95, 165, 50), (240, 208, 50), (242, 135, 20)
PRINTS = (RED, (30, 80, 180), YELLOW, (35, 140, 65), ORANGE, (110, 50, 150), (240, 240, 236))


def _mottled(part: Part, rng: Generator, depth: float = 0.07) -> Part:
    waves = np.sin(part.vertices[:, POSITION] @ rng.normal(0, 70, (3, 5)) + rng.uniform(0, 6, 5))
    part.vertices[:, RGB] *= 1 - depth * (1 + waves.mean(1, keepdims=True) * 2).clip(0)
    return part


def _print(words: tuple[str, ...], rng: Generator, repeats: int = 1) -> np.ndarray:
    background, accent = rng.choice(len(PRINTS), 2, replace=False)
    return label(str(rng.choice(words)), PRINTS[background], PRINTS[accent], rng, repeats)


def fruit(
    rng: Generator,
    radius: float,
    height: float,
    colours: tuple[Rgb, ...],
    taper: float = 0.0,
    dimple: float = 0.0,
    stalk: Rgb | None = None,
    lobes: tuple[int, float] = (0, 0.0),
    lying: bool = False,
    gloss: float = 0.35,
) -> list[Part]:
    profile = oval(radius, height * rng.uniform(0.94, 1.06), taper, dimple)
    rgb = colours[rng.integers(len(colours))]
    parts = [_mottled(lathe(profile, 40 if lobes[0] else 20, lobes, rgb=rgb, gloss=gloss), rng)]
    if stalk:
        top, length = profile[-1, 1], radius * (0.3 + dimple)
        path = [(0, 0, top - 0.003), (0.001, 0, top + length / 2), (0.005, 0, top + length)]
        parts.append(tube(path, np.array([1.6, 1, 0.8]) * radius * (0.13 if lobes[0] else 0.06), 6, rgb=stalk))
    return [part.moved(linear=LYING) for part in parts] if lying else parts


def lemon(rng: Generator) -> list[Part]:
    profile = oval(0.029, 0.074, rows=16)
    profile[[0, 1, -2, -1], 1] += (-0.008, -0.004, 0.004, 0.007)
    return [_mottled(lathe(profile, 18, rgb=(245, 220, 45), gloss=0.3), rng, 0.03).moved(linear=LYING)]


def pear(rng: Generator) -> list[Part]:
    radii = np.array([0, 16, 28, 34, 34, 29, 22, 17, 14, 9, 0]) / 1000
    heights = np.array([2, 0, 8, 22, 36, 50, 63, 76, 87, 95, 97]) / 1000
    stalk = tube([(0, 0, 0.095), (0.002, 0, 0.108), (0.007, 0, 0.118)], 0.0018, 6, rgb=STALK)
    return [_mottled(lathe(np.stack([radii, heights], axis=1), 20, rgb=(150, 185, 65)), rng), stalk]


def banana(rng: Generator) -> list[Part]:
    angle = np.linspace(-1, 1, 16) * rng.uniform(0.7, 0.9)
    path = np.stack([np.sin(angle), np.cos(angle), angle * 0], axis=1) * 0.13
    radii = np.array([0, 6, 12, 16, 17.5, 18, 18, 18, 18, 17.5, 17, 15, 10, 5, 5, 0]) / 1000
    rgb = np.repeat([STALK] * 2 + [(240, 208, 60)] * 11 + [(150, 150, 50)] + [STALK] * 2, 8, axis=0)
    return [_mottled(tube(path, radii, 7, rgb=rgb), rng, 0.04)]


def carrot(rng: Generator) -> list[Part]:
    root = lathe([(0, 0), (0.005, 0.006), (0.011, 0.07), (0.016, 0.15), (0.013, 0.165), (0, 0.168)], 12, rgb=ORANGE)
    tops = [tube([(0, 0, 0.165), (0, y / 3, 0.19), (0, y, 0.22)], 0.003, 5, rgb=LEAF) for y in (-0.014, 0, 0.012)]
    return [part.moved(linear=LYING) for part in (_mottled(root, rng), *tops)]


def cucumber(rng: Generator) -> list[Part]:
    along = -np.cos(np.linspace(0, np.pi, 16))
    path = np.stack([0.11 * along, rng.uniform(0.005, 0.02) * along**2, along * 0], axis=1)
    return [_mottled(tube(path, 0.02 * (1 - along**8) ** 0.5, 12, rgb=(55, 115, 45), gloss=0.35), rng, 0.12)]


def doughnut(rng: Generator) -> list[Part]:
    angle = np.linspace(-np.pi, np.pi, 15)
    icing = ((235, 130, 170), (95, 55, 30))[rng.integers(2)]
    rgb = np.repeat(np.where((np.sin(angle) > 0.1)[:, None], icing, (205, 150, 85)), 25, axis=0)
    return [lathe(np.stack([0.031 + 0.018 * np.cos(angle), 0.016 * np.sin(angle)], axis=1), rgb=rgb)]


def package(rng: Generator, size: tuple[float, float, float], words: tuple[str, ...]) -> list[Part]:
    return [block(tuple(size * rng.uniform(0.85, 1.15, 3)), rgb=WHITE, texture=_print(words, rng))]


def can(rng: Generator, radius: float, height: float, neck: float, words: tuple[str, ...]) -> list[Part]:
    low, high, rim = 0.004, height - 0.004 - 2 * neck, radius - neck
    top = [(radius, high), *[(rim, height)] * 2, *[(rim - 0.003, height - 0.003)] * 2, (0, height - 0.003)]
    return [
        lathe([(0, 0), (rim, 0), (rim, 0), (radius, low)], rgb=STEEL, gloss=0.7),
        lathe([(radius, low), (radius, high)], rgb=WHITE, gloss=0.5, texture=_print(words, rng, 2)),
        lathe(top, rgb=STEEL, gloss=0.7),
    ]


def bottle(rng: Generator) -> list[Part]:
    radius, height, neck = rng.uniform(0.03, 0.038), rng.uniform(0.19, 0.25), rng.uniform(0.013, 0.019)
    rise = np.linspace(0, 1, 7)
    shoulder = np.stack([neck + (radius - neck) * (1 + np.cos(np.pi * rise)) / 2, height * (0.64 + 0.28 * rise)], 1)
    body = lathe([(0, 0), (radius - 0.005, 0), (radius, 0.006), (radius, 0.012), *shoulder], gloss=0.6)
    band = [(radius + 0.0006, height * share) for share in (0.3, 0.5)]
    print_ = label(str(rng.choice(["AQUA", "SPRING", "FRESH"])), (240, 240, 236), PRINTS[rng.integers(6)], rng, 2)
    cap = cylinder(neck + 0.002, height * 0.91, height, rgb=(DARK, (240, 240, 240))[rng.integers(2)])
    return [body, lathe(band, rgb=WHITE, texture=print_), cap]


def jar(rng: Generator) -> list[Part]:
    radius, height = rng.uniform(0.035, 0.043), rng.uniform(0.09, 0.12)
    words, contents = (("JAM", (150, 20, 35)), ("HONEY", (225, 140, 25)), ("PESTO", (70, 120, 40)))[rng.integers(3)]
    profile = [(0, 0), (radius - 0.004, 0), (radius, 0.005), (radius, height - 0.025), (radius - 0.006, height - 0.014)]
    band = [(radius + 0.0006, height * share) for share in (0.22, 0.52)]
    return [
        lathe(profile, rgb=contents, gloss=0.7),
        lathe(band, rgb=WHITE, texture=label(words, (240, 235, 220), contents, rng, 2)),
        cylinder(radius - 0.003, height - 0.015, height, rgb=STEEL, gloss=0.6),
    ]


def _vessel(outside: list[tuple[float, float]], wall: float = 0.004) -> Part:
    inside = [(radius - wall, max(z, wall)) for radius, z in reversed(outside)]
    return lathe([(0, 0), outside[0], *outside, outside[-1], inside[0], *inside, inside[-1], (0, wall)], 28, gloss=0.5)


def mug(rng: Generator) -> list[Part]:
    radius, height, foot = rng.uniform(0.038, 0.045), rng.uniform(0.085, 0.11), rng.uniform(0.82, 1)
    angle = np.linspace(-1.75, 1.75, 11)
    loop = np.stack([radius * (1 + foot) / 2 + 0.03 * np.cos(angle), angle * 0, height * (0.52 + 0.3 * np.sin(angle))])
    body = _vessel([(radius * foot - 0.004, 0), (radius * foot, 0.006), (radius, height * 0.6), (radius, height)])
    return [body, tube(loop.T, 0.0058, 8, gloss=0.5)]


def cup(rng: Generator) -> list[Part]:
    radius, height = rng.uniform(0.038, 0.044), rng.uniform(0.095, 0.12)
    return [_vessel([(radius * 0.7, 0), (radius * 0.97, height - 0.006), (radius * 1.04, height)], wall=0.002)]


def candle(rng: Generator) -> list[Part]:
    height = rng.uniform(0.1, 0.14)
    flame = lathe(oval(0.006, 0.026, taper=0.5, rows=8), 8, rgb=(255, 215, 90)).moved((0, 0, height + 0.005))
    return [cylinder(0.03, 0, height), cylinder(0.0012, height, height + 0.008, sides=5, rgb=DARK), flame]


def bowl(rng: Generator) -> list[Part]:
    radius, height, angle = rng.uniform(0.07, 0.095), rng.uniform(0.05, 0.07), np.linspace(0, 1.35, 7)
    rise = (1 - np.cos(angle)) / (1 - np.cos(angle[-1]))
    return [_vessel(list(zip(radius * (0.45 + 0.55 * np.sin(angle)), height * rise, strict=True)))]


def plate(rng: Generator) -> list[Part]:
    radius = rng.uniform(0.095, 0.12)
    return [_vessel([(radius * 0.62, 0), (radius * 0.76, 0.013), (radius, 0.02)])]


def book(rng: Generator) -> list[Part]:
    width, depth, height = rng.uniform((0.13, 0.19, 0.02), (0.17, 0.24, 0.045))
    cover = PRINTS[rng.integers(6)]
    front = label(str(rng.choice(["ATLAS", "POEMS", "PHYSICS", "RECIPES"])), cover, (120, 110, 90), rng)
    return [
        block((width - 0.006, depth - 0.008, height - 0.005), (0, 0, 0.0025), rgb=(238, 232, 215), gloss=0),
        block((width, depth, 0.0025), rgb=cover),
        block((0.003, depth, height - 0.001), (-width / 2, 0, 0), rgb=cover),
        block((width, depth, 0.0025), (0, 0, height - 0.0025), rgb=WHITE, texture=front),
    ]


def sponge(rng: Generator) -> list[Part]:
    width, depth = rng.uniform((0.09, 0.06), (0.12, 0.075))
    return [
        block((width, depth, 0.008), rgb=(35, 85, 50), gloss=0),
        block((width, depth, 0.028), (0, 0, 0.008), gloss=0),
    ]


def keyboard(rng: Generator) -> list[Part]:
    case, caps = ((DARK, (62, 62, 66)), ((205, 205, 208), (245, 245, 245)))[rng.integers(2)]
    spots = [(x, y) for x in range(-8, 9) for y in range(-2, 3) if y > -2 or abs(x + 1) > 2]
    keys = [block((0.016, 0.016, 0.006), (x * 0.02, y * 0.02, 0.014), rgb=caps) for x, y in spots]
    return [block((0.355, 0.12, 0.014), rgb=case), block((0.096, 0.016, 0.006), (-0.02, -0.04, 0.014), rgb=caps), *keys]


def mouse(rng: Generator) -> list[Part]:
    angle = np.linspace(0, np.pi / 2, 7)
    dome = np.stack([0.031 * np.cos(angle) ** 0.7, 0.004 + rng.uniform(0.028, 0.033) * np.sin(angle)], axis=1)
    shell = lathe([(0, 0), (0.029, 0), *dome], gloss=0.45).moved(linear=np.diag([1, 1.75, 1]))
    wheel = cylinder(0.011, -0.003, 0.003, sides=10, rgb=(90, 90, 95)).moved((0, 0.028, 0.025), LYING)
    return [shell, wheel]


def tissue_box(rng: Generator) -> list[Part]:
    tissue = lathe([(0.02, 0.075), (0.028, 0.1), (0.034, 0.125)], 12, (3, 0.5), rgb=(248, 248, 248), gloss=0)
    return [block((0.22, 0.115, 0.078)), tissue.moved(linear=np.diag([1.2, rng.uniform(0.2, 0.35), 1]))]


def ball(rng: Generator) -> list[Part]:
    radius = rng.uniform(0.035, 0.06)
    seam = lathe([(radius * 0.998, radius * 0.9), (radius * 1.006, radius), (radius * 0.998, radius * 1.1)], rgb=WHITE)
    return [lathe(oval(radius, 2 * radius), gloss=0.4), seam]


def picture(rng: Generator) -> list[Part]:
    canvas = panel((-0.31, -0.016, 0.04), (0.62, 0, 0), (0, 0, 0.42), rgb=WHITE, texture=painting(rng))
    return [block((0.7, 0.03, 0.5), rgb=(DARK, STALK)[rng.integers(2)]), canvas]


def window(rng: Generator) -> list[Part]:
    daylight = panel((-0.55, -0.005, 0.03), (1.1, 0, 0), (0, 0, 1.14), rgb=WHITE, gloss=0.7, texture=outdoors(rng))
    uprights = [block((0.05, 0.05, 1.2), (x, 0, 0), rgb=(240, 240, 238)) for x in (-0.55, 0, 0.55)]
    rails = [block((1.18, depth, 0.05), (0, 0, z), rgb=(240, 240, 238)) for depth, z in ((0.1, 0), (0.06, 1.16))]
    return [daylight, *uprights, *rails]


def rug(rng: Generator) -> list[Part]:
    pile = surface("carpet", int(rng.integers(3)))
    border = block((2.0, 1.4, 0.008), tile_m=0.8, rgb=(205, 195, 175), gloss=0, texture=pile)
    return [border, block((1.8, 1.2, 0.01), tile_m=0.8, rgb=np.add(PRINTS[rng.integers(6)], 110) / 2.4, texture=pile)]


MAKERS: dict[str, Callable[[Generator], list[Part]]] = {
    "apple": partial(fruit, radius=0.04, height=0.082, colours=(RED, GREEN), taper=-0.1, dimple=0.3, stalk=STALK),
    "orange": partial(fruit, radius=0.039, height=0.076, colours=(ORANGE,), dimple=0.05, gloss=0.2),
    "tomato": partial(fruit, radius=0.035, height=0.062, colours=(RED,), dimple=0.2, stalk=LEAF, lobes=(6, 0.04)),
    "pepper": partial(
        fruit,
        radius=0.036,
        height=0.105,
        colours=(RED, GREEN, YELLOW),
        taper=-0.2,
        dimple=0.3,
        stalk=LEAF,
        lobes=(4, 0.2),
    ),
    "pumpkin": partial(fruit, radius=0.085, height=0.15, colours=(ORANGE,), dimple=0.3, stalk=STALK, lobes=(10, 0.1)),
    "eggplant": partial(fruit, radius=0.036, height=0.17, colours=((80, 35, 105),), taper=0.3, stalk=LEAF, lying=True),
    "potato": partial(fruit, radius=0.029, height=0.092, colours=((165, 125, 78),), taper=0.12, lying=True, gloss=0),
    "egg": partial(fruit, radius=0.023, height=0.06, colours=((245, 242, 235),), taper=0.14, lying=True, gloss=0.1),
    "cereal-box": partial(package, size=(0.19, 0.065, 0.27), words=("CEREAL", "CORN FLAKES", "MUESLI")),
    "box": partial(package, size=(0.15, 0.08, 0.1), words=("TEA", "CRACKERS", "PASTA", "RICE")),
    "can": partial(can, radius=0.037, height=0.108, neck=0.0, words=("SOUP", "BEANS", "PEAS")),
    "soda-can": partial(can, radius=0.033, height=0.118, neck=0.005, words=("COLA", "SODA", "FIZZ")),
} | {
    maker.__name__.replace("_", "-"): maker
    for maker in (
        *(lemon, pear, banana, carrot, cucumber, doughnut, bottle, jar, mug, cup, candle, bowl, plate),
        *(book, sponge, keyboard, mouse, tissue_box, ball, picture, window, rug),
    )
}
