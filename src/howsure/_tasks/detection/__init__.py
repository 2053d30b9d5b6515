"""Object detection: boxes with classes, scored by the rules of COCO."""
