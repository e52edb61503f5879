"""Write clinic.csv: 420 made-up patients, with a skewed marker, text columns and missing cells."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 420

random = np.random.default_rng(3)
ill = random.random(ROWS) < 0.3
smokes = random.random(ROWS) < np.where(ill, 0.5, 0.25)
patients = {
    "patient_id": [f"P{number:03d}" for number in range(1, ROWS + 1)],
    "seen": np.datetime64("2025-01-06") + np.sort(random.integers(300, size=ROWS)),
    "age": (random.normal(54, 11, ROWS) + 7 * ill).round().astype(int),
    "smoker": np.where(smokes, "yes", "no"),
    "crp": random.lognormal(0.7 + 1.4 * ill + 0.3 * smokes, 1.0).round(1),
    "albumin": np.where(random.random(ROWS) < 0.15, np.nan, (random.normal(42, 3.5, ROWS) - 3.5 * ill).round(1)),
    "diagnosis": np.where(ill, "ill", "well"),
}
pd.DataFrame(patients).to_csv(Path(__file__).with_name("clinic.csv"), index=False)
