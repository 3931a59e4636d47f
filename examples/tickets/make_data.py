"""Synthetic support tickets and made-up models: one gives any number of tags, one a team if it is sure.

python examples/tickets/make_data.py [FOLDER]
reportgen run -c build/tickets/settings.yaml -o build/tickets/report
reportgen run -c build/tickets/routing.yaml -o build/tickets/routing
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

# Each tag's share of the tickets, and how plainly it shows in them.
TAGS = {
    "billing": (0.28, 3.6),
    "login": (0.2, 3.9),
    "delivery": (0.18, 3.4),
    "refund": (0.12, 3.2),
    "bug": (0.1, 2.8),
    "cancellation": (0.06, 3.4),
    "complaint": (0.05, 2.3),
    "privacy": (0.03, 3.3),
    "fraud": (0.02, 3.8),
}
TEAMS = {"Accounts": 0.4, "Logistics": 0.3, "Support": 0.2, "Legal": 0.1}


def tickets(random: np.random.Generator, first: int, rows: int) -> pd.DataFrame:
    share, clarity = np.array(list(TAGS.values())).T
    has = random.random((rows, len(TAGS))) < share * random.uniform(0.2, 1.8, (rows, 1))
    channel = random.choice(["Email", "Chat", "Phone"], rows, p=[0.5, 0.35, 0.15])
    clarity = clarity * np.where(channel == "Phone", 0.8, 1.0)[:, None]
    noise = 0.5 * random.normal(size=(rows, 1)) + 0.87 * random.normal(size=has.shape)
    table = pd.DataFrame({"ticket_id": first + np.arange(rows), "channel": channel})
    table["tags"] = [np.array(list(TAGS))[row].tolist() for row in has]
    older = 0.8 * noise + 0.6 * random.normal(size=has.shape)
    for column, signal, own in (("scores", clarity, noise), ("scores_in_use", 0.9 * clarity, older)):
        chances = 1 / (1 + (1 - share) / share * np.exp(-signal * (own + signal * (has - 0.5))))
        table[column] = [dict(zip(TAGS, row, strict=True)) for row in chances]
    return table


def routed(random: np.random.Generator, rows: int) -> pd.DataFrame:
    share = np.array(list(TEAMS.values()))
    team = random.choice(len(TEAMS), rows, p=share)
    table = pd.DataFrame({"team": np.array(list(TEAMS))[team]})
    table["channel"] = random.choice(["Email", "Chat", "Phone"], rows, p=[0.5, 0.35, 0.15])
    noise, other = random.normal(size=(2, rows, len(TEAMS)))
    for column, signal, own in (("scores", 2.2, noise), ("scores_in_use", 1.9, 0.8 * noise + 0.6 * other)):
        odds = share * np.exp(signal * (own + signal * np.eye(len(TEAMS))[team]))
        table[column] = [dict(zip(TEAMS, row / row.sum(), strict=True)) for row in odds]
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the tickets example.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path("build/tickets"))
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    random = np.random.default_rng(0)
    tickets(random, 0, 6_000).to_parquet(folder / "validation.parquet", index=False)
    tickets(random, 6_000, 12_000).to_parquet(folder / "holdout.parquet", index=False)
    routed(random, 8_000).to_parquet(folder / "routing.parquet", index=False)
    for name in ("settings.yaml", "routing.yaml"):
        (folder / name).write_bytes(Path(__file__).with_name(name).read_bytes())
    print(f"Next: reportgen run -c {folder / 'settings.yaml'} -o {folder / 'report'}")


if __name__ == "__main__":
    main()
