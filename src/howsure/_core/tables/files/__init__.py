"""From a path to bytes and text: finding files, unpacking and decoding them."""
