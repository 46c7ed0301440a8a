from centres import Centres

from harbench import Features


def build(task):
    return Centres(Features(task))
