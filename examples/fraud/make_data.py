"""Synthetic card transactions, 2% of them fraud, scored by a candidate and by the model in use.

python examples/fraud/make_data.py [FOLDER]
reportgen run -c build/fraud/settings.yaml -o build/fraud/report
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

REGIONS = {"North": 0.29, "South": 0.25, "East": 0.19, "West": 0.17, "Overseas": 0.10}
CHANNELS = {"In store": 0.46, "Web": 0.31, "Mobile app": 0.19, "Phone": 0.04}
CHANNEL_RISK = {"In store": -0.5, "Web": 0.4, "Mobile app": 0.1, "Phone": 0.7}
FRAUD_SHARE = 0.02

# How many standard deviations apart each model sees fraud and honest use. Both see less overseas.
CANDIDATE_SEPARATION = 3.1
CHAMPION_SEPARATION = 2.75
OVERSEAS_SIGHT = 0.62
SHARED_NOISE = 0.88


def transactions(
    rows: int, first_day: str, days: int, first_id: int, seed: int, sight: float = 1.0
) -> pd.DataFrame:
    """Return scored transactions. `sight` scales how plainly their frauds show to the models."""
    random = np.random.default_rng(seed)
    region = random.choice(list(REGIONS), rows, p=list(REGIONS.values()))
    channel = random.choice(list(CHANNELS), rows, p=list(CHANNELS.values()))
    amount = random.lognormal(4.1, 1.15, rows).round(2)
    seconds = np.sort(random.integers(0, days * 86_400, rows))

    odds = np.exp(pd.Series(channel).map(CHANNEL_RISK).to_numpy() + 0.35 * np.log(amount))
    prior = FRAUD_SHARE * odds / odds.mean()
    is_fraud = np.zeros(rows, dtype=np.int8)
    is_fraud[random.choice(rows, round(FRAUD_SHARE * rows), replace=False, p=prior / prior.sum())] = 1

    visible = sight * is_fraud * np.where(region == "Overseas", OVERSEAS_SIGHT, 1.0)
    noise = random.normal(size=rows)
    champion_noise = SHARED_NOISE * noise + np.sqrt(1 - SHARED_NOISE**2) * random.normal(size=rows)
    return pd.DataFrame(
        {
            "transaction_id": [f"T{number}" for number in range(first_id, first_id + rows)],
            "created_at": pd.Timestamp(first_day) + pd.to_timedelta(seconds, unit="s"),
            "amount": amount,
            "region": region,
            "channel": channel,
            "is_fraud": is_fraud,
            "p_fraud": probability(prior, visible, noise, CANDIDATE_SEPARATION),
            "p_champion": probability(prior, visible, champion_noise, CHAMPION_SEPARATION),
        }
    )


def probability(prior: np.ndarray, visible: np.ndarray, noise: np.ndarray, separation: float) -> np.ndarray:
    """Bayes' rule for evidence that is normal in both classes."""
    evidence = separation * visible + noise
    logit = np.log(prior / (1 - prior)) + separation * evidence - separation**2 / 2
    return 1 / (1 + np.exp(-logit))


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the synthetic fraud example.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path("build/fraud"))
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    validation = transactions(30_000, "2024-10-01", 92, first_id=1_000_000, seed=1)
    holdout = transactions(50_000, "2025-01-01", 181, first_id=2_000_000, seed=2)
    validation.to_parquet(folder / "validation.parquet", index=False)
    holdout.to_parquet(folder / "holdout.parquet", index=False)
    # A model sees its own training cases a little more plainly, and later fraud a little less.
    training = transactions(80_000, "2024-01-01", 274, first_id=100_000, seed=3, sight=1.08)
    later = transactions(40_000, "2025-07-01", 92, first_id=3_000_000, seed=4, sight=0.97)
    training.to_parquet(folder / "training.parquet", index=False)
    later.to_parquet(folder / "later.parquet", index=False)
    (folder / "settings.yaml").write_bytes(Path(__file__).with_name("settings.yaml").read_bytes())
    print(f"Next: reportgen run -c {folder / 'settings.yaml'} -o {folder / 'report'}")


if __name__ == "__main__":
    main()
