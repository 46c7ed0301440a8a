"""What harbench says while it works. It all goes through the logger `harbench`."""

import logging
import sys


class _Stderr(logging.Handler):
    """Shows notices above any progress bar, unless the program has set up its own logging to a stream."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        if not any(type(handler) is logging.StreamHandler for handler in logging.root.handlers):
            tqdm.write(self.format(record), file=sys.stderr)


log = logging.getLogger("harbench")
log.addHandler(_Stderr())
if log.level == logging.NOTSET:
    log.setLevel(logging.INFO)
