"""The systems on which tools are compared, with what a user who knew each of them would tell a peer."""

from dataclasses import dataclass

# Where a node has variables that are not recorded, this many of its past values stand in for them.
EMBEDDING = 3


@dataclass(frozen=True)
class System:
    recipe: str
    delays: range = range(1, 2)
    nonlinear: bool = False
    # Or nearly so.
    deterministic: bool = False
    heteroskedastic: bool = False
    partly_observed: bool = False

    @property
    def history(self) -> int:
        return EMBEDDING if self.partly_observed else 1

    @property
    def lags(self) -> range:
        return range(self.delays.start, self.delays[-1] + self.history)


SYSTEMS = {
    "linear": System("var --links 24 --coupling 0.1"),
    "linear, shared noise": System("var --links 24 --coupling 0.1 --shared-noise 0.7"),
    "linear, changing variance": System("var --links 24 --coupling 0.1 --volatility 0.8", heteroskedastic=True),
    "linear, long delays": System("var --links 24 --delay 5..40", delays=range(5, 41)),
    "tent maps": System("tent --links 24", nonlinear=True, deterministic=True),
    "Kuramoto": System("kuramoto --links 24", nonlinear=True, partly_observed=True),
    "rate neurons, calcium": System(
        "neurons --links 24 --observation-noise 1e-3", nonlinear=True, partly_observed=True
    ),
    "Lorenz, x only": System(
        "lorenz --links 18 --observe x --lyapunov-time 0", nonlinear=True, deterministic=True, partly_observed=True
    ),
    "Lorenz-96": System("lorenz96 --forcing 20", nonlinear=True, deterministic=True),
}
