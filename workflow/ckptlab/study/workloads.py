"""The kinds of study, by workload."""

from ckptlab.study.gtc import GtcStudy
from ckptlab.study.gysela import GyselaStudy
from ckptlab.study.plain import PlainStudy

AnyStudy = GyselaStudy | GtcStudy | PlainStudy

STUDY_TYPES: dict[str, type[AnyStudy]] = {"gysela": GyselaStudy, "gtc": GtcStudy, "plain": PlainStudy}
