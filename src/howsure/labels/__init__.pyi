from ._judge.arrays import assisted_compare as assisted_compare
from ._judge.arrays import assisted_mean as assisted_mean
from ._sampling.drawing import sample as sample
from ._sampling.sample import Sample as Sample
