"""Write loans.csv: 600 made-up loans, of which about one in six defaults."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 600
# The mean and covariance of income (in thousands) and debt ratio.
REPAID = [58, 0.30], [[200, -0.25], [-0.25, 0.0064]]
DEFAULT = [44, 0.44], [[90, 0.30], [0.30, 0.0144]]

random = np.random.default_rng(7)
defaults = random.random(ROWS) < 1 / 6
x = np.where(defaults[:, None], random.multivariate_normal(*DEFAULT, ROWS), random.multivariate_normal(*REPAID, ROWS))
loans = {
    "loan_id": [f"{number:05d}" for number in range(1, ROWS + 1)],
    "income": x[:, 0].round(1),
    "debt_ratio": x[:, 1].round(3),
    "status": np.where(defaults, "default", "repaid"),
}
pd.DataFrame(loans).to_csv(Path(__file__).with_name("loans.csv"), index=False)
