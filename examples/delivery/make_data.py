"""Synthetic food deliveries, with two models' predicted minutes: a report on a regression.

python examples/delivery/make_data.py [FOLDER]
reportgen run -c build/delivery/settings.yaml -o build/delivery/report
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

ROWS, CUSTOMERS = 12_000, 5_000
ZONES = {"Centre": 0.45, "Suburbs": 0.35, "Riverside": 0.12, "Hills": 0.08}


def deliveries(random: np.random.Generator) -> pd.DataFrame:
    zone = random.choice(list(ZONES), ROWS, p=list(ZONES.values()))
    customer, day = random.integers(0, CUSTOMERS, ROWS), random.integers(0, 181, ROWS)
    usual = 14 + random.gamma(4, 4.5, ROWS)
    # Neither model knows of each customer's stairs, of the winding roads in the hills, or of February's snow.
    noise = random.normal(0, 0.03, CUSTOMERS)[customer] + random.normal(
        0, np.where(zone == "Hills", 0.19, 0.1)
    )
    snow = 1.5 * ((day >= 31) & (day < 59))
    predicted = usual * random.lognormal(0, 0.03, ROWS)
    table = {
        "order_id": np.arange(ROWS),
        "ordered_on": pd.Timestamp("2026-01-01") + pd.to_timedelta(day, "D"),
        "zone": zone,
        "customer": customer,
        "minutes": usual * np.exp(noise) + snow,
        "predicted": predicted,
        "p05": predicted * 0.83,
        "p95": predicted * 1.22,
        "in_use": usual * random.lognormal(0.03, 0.09, ROWS),
    }
    return pd.DataFrame(table).round(dict.fromkeys(["minutes", "predicted", "p05", "p95", "in_use"], 1))


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the delivery example.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path("build/delivery"))
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    deliveries(np.random.default_rng(0)).to_parquet(folder / "holdout.parquet", index=False)
    (folder / "settings.yaml").write_bytes(Path(__file__).with_name("settings.yaml").read_bytes())
    print(f"Next: reportgen run -c {folder / 'settings.yaml'} -o {folder / 'report'}")


if __name__ == "__main__":
    main()
