"""The manual as a site, which `python3 dev.py docs` builds."""

project = html_title = "howsure"
extensions = ["myst_parser"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 4
