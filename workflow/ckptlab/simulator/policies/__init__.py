"""The table of policies. A new policy is one file and one row."""

from ckptlab.simulator.policies.adaptive import Adaptive
from ckptlab.simulator.policies.fixed import Fixed
from ckptlab.simulator.policies.jitter import Jitter
from ckptlab.simulator.policies.least_waste import LeastWaste
from ckptlab.simulator.policies.policy import Policy
from ckptlab.simulator.policies.thomine import Thomine
from ckptlab.simulator.policies.young_daly import YoungDaly

POLICIES: dict[str, type[Policy]] = {
    "fixed": Fixed,
    "young_daly": YoungDaly,
    "thomine": Thomine,
    "jitter": Jitter,
    "least_waste": LeastWaste,
    "adaptive": Adaptive,
}
BASELINE = "young_daly"
