"""Makes small fonts, so that no test depends on what the machine has installed."""

import io

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import newTable
from fontTools.ttLib.tables.sbixGlyph import Glyph
from fontTools.ttLib.tables.sbixStrike import Strike
from PIL import Image


def write_font(path, family, characters, advance=1000, colour=None, as_picture=False):
    """Each character is a square. It has a `colour` as Microsoft's emoji do, or `as_picture` as Apple's do."""
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    for corner in ((100, 700), (800, 700), (800, 0)):
        pen.lineTo(corner)
    pen.closePath()
    names, font = [".notdef", "square", "layer"], FontBuilder(1000)
    font.setupGlyphOrder(names)
    font.setupCharacterMap(dict.fromkeys(map(ord, characters), "square"))
    font.setupGlyf(dict.fromkeys(names, pen.glyph()))
    font.setupHorizontalMetrics(dict.fromkeys(names, (advance, 100)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": family, "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    if as_picture:
        Image.new("RGBA", (64, 64), colour).save(png := io.BytesIO(), "PNG")
        strike, font.font["sbix"] = Strike(ppem=64), newTable("sbix")
        strike.glyphs["square"] = Glyph(glyphName="square", graphicType="png ", imageData=png.getvalue())
        font.font["sbix"].strikes[64] = strike
    elif colour:
        font.setupCOLR({"square": [("layer", 0)]})
        font.setupCPAL([[(*(value / 255 for value in colour), 1)]])
    font.save(path)
