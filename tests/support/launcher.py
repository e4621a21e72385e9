"""Imports TensorFlow once, and forks a process for each request, which saves three seconds each.

Nothing has run before the fork, and the process ends through Python's usual exit.

usage: python -m support.launcher SOCKET_DESCRIPTOR
"""

import gc
import json
import os
import runpy
import signal
import socket
import sys


def wait_for_a_request(server):
    """Return in a new process, with its request. The launcher ends when its client does."""
    while True:
        text, descriptors, _, _ = socket.recv_fds(server, 1 << 20, 3)
        if not text:
            os._exit(0)
        reply, *streams = descriptors
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            if (child := os.fork()) == 0:
                os.dup2(streams[0], 1)
                os.dup2(streams[1], 2)
                os.close(reply)
                return json.loads(text)
            os.write(reply, b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)


def main():
    gc.disable()  # The collector would spend two seconds on what the imports make.
    import keras  # noqa: F401
    import pytest  # noqa: F401
    import tensorflow  # noqa: F401

    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=int(sys.argv[1])) as server:
        request = wait_for_a_request(server)
    signal.alarm(request["seconds"])
    os.environ.clear()
    os.environ.update(request["environment"])
    first, *rest = request["words"]
    if first == "-c":
        sys.argv = [first, *rest[1:]]
        exec(rest[0], {"__name__": "__main__"})
    elif first == "-m":
        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path[0] = [first, *rest], os.path.dirname(first)
        runpy.run_path(first, run_name="__main__")


if __name__ == "__main__":
    main()
