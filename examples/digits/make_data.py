"""Two real models on scikit-learn's handwritten digits: a report on ten classes.

python examples/digits/make_data.py [FOLDER]
reportgen run -c build/digits/settings.yaml -o build/digits/report
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the digits example.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path("build/digits"))
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    pixels, digit = load_digits(return_X_y=True)
    pixels = pixels / 16
    images = np.arange(len(digit))
    train, rest = train_test_split(images, train_size=0.3, stratify=digit, random_state=0)
    validation, holdout = train_test_split(rest, train_size=0.2, stratify=digit[rest], random_state=0)
    candidate = LogisticRegression(C=10, max_iter=2000).fit(pixels[train], digit[train])
    champion = LinearDiscriminantAnalysis().fit(pixels[train], digit[train])

    for name, rows in {"validation": validation, "holdout": holdout}.items():
        table = pd.DataFrame({"image_id": rows, "digit": digit[rows], "ink": pixels[rows].sum(axis=1)})
        for prefix, model in {"p": candidate, "champion": champion}.items():
            table[[f"{prefix}_{label}" for label in model.classes_]] = model.predict_proba(pixels[rows])
        table.to_parquet(folder / f"{name}.parquet", index=False)
    (folder / "settings.yaml").write_bytes(Path(__file__).with_name("settings.yaml").read_bytes())
    print(f"Next: reportgen run -c {folder / 'settings.yaml'} -o {folder / 'report'}")


if __name__ == "__main__":
    main()
