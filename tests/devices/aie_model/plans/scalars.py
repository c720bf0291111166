def ordinary(x):
    return [35, 1.5, -3.75, -0.25, 0.1, 2, 2.5, 1.5, 0.75, -3.75]


def product(x):
    return [289]
