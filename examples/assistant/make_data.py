"""Synthetic grades for two versions of a made-up support assistant, which answered the same questions.

python examples/assistant/make_data.py [FOLDER]
reportgen run -c build/assistant/settings.yaml -o build/assistant/report
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

QUESTIONS, CHECKED = 3_000, 600
# Each topic's share of the questions, and how much harder than usual they are.
TOPICS = {"Orders": (0.4, 0.0), "Billing": (0.3, 0.0), "Accounts": (0.2, 0.0), "Refunds": (0.1, 0.7)}


def answers(random: np.random.Generator, questions: pd.DataFrame, skill: float) -> pd.DataFrame:
    """Return one version's grades. The judge passes half of the wrong answers, and fails few others."""
    merit = skill - questions["hardness"] + 0.6 * random.normal(size=QUESTIONS)
    is_right = merit > 0
    table = questions[["question_id", "topic"]].copy()
    table["correct"] = np.where(random.random(QUESTIONS) < np.where(is_right, 0.99, 0.5), "pass", "fail")
    table["correct_by_reviewer"] = pd.Series(np.where(is_right, "pass", "fail")).where(
        questions["is_checked"]
    )
    table["cites_source"] = random.random(QUESTIONS) < 0.955
    table["safe"] = random.random(QUESTIONS) < 0.996
    table["tone"] = np.clip(np.round(4 + 0.1 * merit + 0.7 * random.normal(size=QUESTIONS)), 1, 5)
    table["seconds"] = random.lognormal(0.6, 0.4, QUESTIONS).round(2)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the assistant example.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path("build/assistant"))
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    random = np.random.default_rng(0)
    share, harder = np.array(list(TOPICS.values())).T
    topic = random.choice(len(TOPICS), QUESTIONS, p=share)
    questions = pd.DataFrame({"question_id": np.arange(QUESTIONS), "topic": np.array(list(TOPICS))[topic]})
    questions["hardness"] = harder[topic] + 0.8 * random.normal(size=QUESTIONS)
    questions["is_checked"] = random.permutation(QUESTIONS) < CHECKED
    for name, skill in (("new", 1.25), ("in_use", 0.95)):
        answers(random, questions, skill).to_csv(folder / f"{name}.csv", index=False)
    (folder / "settings.yaml").write_bytes(Path(__file__).with_name("settings.yaml").read_bytes())
    print(f"Next: reportgen run -c {folder / 'settings.yaml'} -o {folder / 'report'}")


if __name__ == "__main__":
    main()
