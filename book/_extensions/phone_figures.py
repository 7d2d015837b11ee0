"""Shows a phone the narrow copy of each figure that `simbounds._book` draws."""

import os
from pathlib import Path

from docutils import nodes

FOLDER = "_images/phone"


def ask_for_copies(app):
    folder = Path(app.outdir, FOLDER)
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["BOOK_PHONE_FIGURES"] = str(folder)  # the kernels inherit it


def offer_copies(app, doctree, docname):
    for image in list(doctree.findall(nodes.image)):
        # MyST-NB names an image by its hash, as _book names the copy.
        url = "../" * docname.count("/") + f"{FOLDER}/{Path(image['uri']).name}"
        opening = f'<picture><source media="(max-width: 540px)" srcset="{url}">'
        before = nodes.raw(text=opening, format="html")
        after = nodes.raw(text="</picture>", format="html")
        image.parent.replace(image, [before, image, after])


def setup(app):
    app.connect("builder-inited", ask_for_copies)
    app.connect("doctree-resolved", offer_copies)
