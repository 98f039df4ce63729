"""The steps of a measurement, each a task over the engine's function of the same name."""

from sensiflow.engine import steps
from sensiflow.engine.chain import Chain
from sensiflow.tasks.step import step

subsample = step(steps.subsample)
calibrate = step(steps.calibrate)
screen = step(steps.screen)
refine = step(steps.refine)
normalize = step(steps.normalize)
explain = step(steps.explain)

CHAIN = Chain(subsample, calibrate, screen, refine, normalize, explain)
