"""A program to probe.  The cases know its line numbers."""


class Till:
    def add(self, total, rate=0.25):
        return total + 1


def sell(item, count, *rest):
    price = count * 7
    return [item, price]


def fail(why):
    raise ValueError(why)


sell("h\u00e9", -3, None, True)
Till().add(2**40)
try:
    fail(b"no")
except ValueError:
    pass
