"""A matplotlib that draws nothing: nobody sees the plots, and one costs more than a whole grading.

Code that raises after using it may have needed the real thing, and is run again with that.
"""

import sys
from typing import Any, NoReturn


class StandIn:
    calls = 0

    def _accept(self, *args: Any, **keywords: Any) -> "StandIn":
        StandIn.calls += 1
        return self

    __getattr__ = __call__ = __getitem__ = __setitem__ = _accept

    def subplots(self, *args: Any, **keywords: Any) -> tuple["StandIn", "StandIn"]:
        return self._accept(), self

    def __iter__(self) -> NoReturn:
        self._accept()
        raise TypeError("only matplotlib knows how many there are")


def set_up(is_real: bool) -> None:
    if is_real:  # ahead of the notebook, whose time limit should not pay for it
        from matplotlib import pyplot

        pyplot.plot([0, 1])
        pyplot.close()
    else:
        modules: dict[str, Any] = sys.modules
        modules["matplotlib"] = modules["matplotlib.pyplot"] = StandIn()
