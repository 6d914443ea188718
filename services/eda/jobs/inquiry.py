"""Looks at how the amounts differ between the commonest categories."""

import pandas as pd

from assaykit.inquiry import Report, run


def investigate(table: pd.DataFrame, report: Report) -> None:
    amounts = list(table.select_dtypes("number").columns[:5])
    for name in [name for name in table.columns if name not in amounts and table[name].nunique() <= 6][:2]:
        print(table.groupby(name)[amounts].median() if amounts else table[name].value_counts())
    report.figure("Rows with no empty cell", len(table.dropna()), kind="count")


run(investigate)
