import numpy as np
import pytest

from bayescli.fit.blend import Blend
from bayescli.fit.recipe import Recipe
from bayescli.fit.search.choice import Contest, Trial, bias_corrected, winner


def test_the_luckiest_of_many_coins_is_corrected_to_a_half(random):
    units = np.arange(40).repeat(3)
    coins = random.integers(2, size=(300, 40)).astype(np.float32)
    ladder = [Contest("blend", [Trial(Recipe(Blend()), wrong, wrong[None, units]) for wrong in coins], z=0)]
    luckiest = winner(ladder)
    corrected = bias_corrected([ladder], luckiest, units, luckiest.log_likelihoods, np.transpose)
    assert luckiest.brier.mean() < 0.33
    assert corrected.mean() == pytest.approx(0.5, abs=0.1)
