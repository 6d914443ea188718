from typing import Any

import pandas as pd


def run(arguments: dict[str, Any], table: pd.DataFrame) -> dict[str, float]:
    amounts = table[arguments["column"]]
    return {"share_of_largest": amounts.nlargest(arguments["largest"]).sum() / amounts.sum()}
