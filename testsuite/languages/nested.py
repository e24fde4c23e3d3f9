"""Prints its stack as Python sees it, and calls the kernel from the same line."""

import _thread
import os
import sys
import time


def report(_):
    frame = sys._getframe(1)
    while frame:
        name = os.path.basename(frame.f_code.co_filename)
        os.write(1, f"{frame.f_code.co_name} {name}:{frame.f_lineno}\n".encode())
        frame = frame.f_back


def café(item):
    # A line far from the first, after some that have no code.

    report(os.getppid())
    return item


def items():
    yield sorted([1], key=café)


class Till:
    def add(self, depth):
        if depth:
            return self.add(depth - 1)
        return list(items())


def clerk(done):
    Till().add(1)
    done.release()


def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        for _ in range(1000):
            pass


def brief():
    spin(0.25)


def lengthy():
    spin(0.75)


if sys.argv[1:]:
    brief()
    lengthy()
else:
    Till().add(2)
    finished = _thread.allocate_lock()
    finished.acquire()
    _thread.start_new_thread(clerk, (finished,))
    finished.acquire()
