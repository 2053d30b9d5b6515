"""The app in which raters answer."""
