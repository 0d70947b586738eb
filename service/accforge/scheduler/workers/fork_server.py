"""Imported only by the process that the workers are forked from.

A supervisor may send SIGTERM to the server's whole process group. If this process died of it, the workers would count
as dead too, and no job could drain. It ends by itself once the server and the workers are gone.
"""

import signal

signal.signal(signal.SIGTERM, signal.SIG_IGN)
