"""Charts as Vega-Lite specs, and those as SVG. Users' text enters a spec only as data."""
