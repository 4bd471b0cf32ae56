"""ROLL: losses that fit a distribution to each class's scores, and optimise the ROC curve between them."""

from roll import special
from roll.calibrator import Calibrator
from roll.densities.beta import Beta
from roll.densities.gaussian import Gaussian
from roll.densities.kde import KDE, bandwidth
from roll.densities.pooled import PooledKDE
from roll.epoch import EpochLoss
from roll.losses import AOCLoss, FPRAtTPRLoss, TPRAtFPRLoss
from roll.sampler import StratifiedBatchSampler
from roll.scheduler import Scheduler

__all__ = [
    "KDE",
    "AOCLoss",
    "Beta",
    "Calibrator",
    "EpochLoss",
    "FPRAtTPRLoss",
    "Gaussian",
    "PooledKDE",
    "Scheduler",
    "StratifiedBatchSampler",
    "TPRAtFPRLoss",
    "bandwidth",
    "special",
]
