"""Is the outcome the one that matters, and is more of it better?"""

from gym_bandits.data.reading import vocabulary as usual
from gym_bandits.data.reading.columns import HIDDEN
from gym_bandits.data.reading.options import Reading, TableError
from gym_bandits.data.reading.outcome_names import plainly_good
from gym_bandits.data.reading.outcomes import worth_of
from gym_bandits.data.table import Column, Rival, Table


def check_direction(table: Table, reading: Reading) -> None:
    for column in table.others:
        if usual.gist(column.name) in ("metric", "goal") and len(column.labels) == 1:
            table.outcome += f" of {column.labels[0]}"
    if reading.lower_is_better is None and (reading.wide or not plainly_good(table.outcome)):
        what = "in a wide table's cells" if reading.wide else repr(table.outcome)
        raise TableError(
            f"the outcome is {what}, of which less may be better. Give the direction, "
            "with --lower-is-better or --higher-is-better (in Python, lower_is_better=True or "
            "False)"
        )


def add_rivals(table: Table, reading: Reading) -> None:
    """Successes that nobody named may matter less than the money or the means beside them."""
    if any(column.name == HIDDEN and len(column.labels) > 1 for column in table.others):
        table.notes.append("The sheet's hidden rows were read too.")
        visible = {**(reading.where or {}), HIDDEN: ""}
        question = "the verdict depends on the sheet's hidden rows. Show them, or delete them."
        table.rivals.append(Rival({"where": visible}, question))
    named = reading.reward or reading.successes or reading.value
    if named or not table.binary or usual.key(table.outcome) == "reward":
        return
    part = "reward" if table.sizes is None else "successes"
    keep = {part: table.columns[part]}
    differ = f"the verdict on {table.outcome!r} is not that on"
    means = [c.name for c in table.others if usual.names_a_mean(c.name)]
    spreads = [c.name for c in table.others if usual.spread_in(c.name)]
    if means and spreads and table.sizes is not None:
        other = {"mean": means[0], "std": spreads[0]}
        question = (
            f"{differ} {means[0]!r}; say which counts. For {table.outcome!r}, name it with --{part}"
        )
        table.rivals.append(Rival(other, question, other))
    money = [column.name for column in table.others if _holds_money(column)]
    if usual.gist(table.columns["arm"]) == "price":
        money.append(table.columns["arm"])
    prices = [
        name for name in money if "price" in usual.words(name) and worth_of(name) == "success"
    ]
    for name in sorted(money, key=lambda name: not usual.words(name) & usual.TAKINGS)[:1]:
        if prices or table.sizes is None:
            settles, remedy = (
                f"For {table.outcome!r}, name it with --{part}",
                {"value": (prices or money)[0]},
            )
        else:
            settles = (
                f"Totals of {name!r} do not show how orders vary, so it needs a row for each "
                "visitor, or each arm's count, mean and std"
            )
            remedy = keep
        changes = {"value": name, "rough_value": True, "missing": reading.missing or "zero"}
        table.rivals.append(
            Rival(changes, f"{differ} {name!r}; say which counts. {settles}", remedy)
        )


def _holds_money(column: Column) -> bool:
    words = usual.words(column.name)
    earned = words & (usual.TAKINGS - {"total"} | usual.PRICES) or words >= {"order", "total"}
    other = words & {
        "p",
        "cost",
        "spend",
        "spent",
        "budget",
        "lifetime",
        "prior",
        "previous",
        "pre",
    }
    return bool(
        earned and not other and len(column.labels) != 1 and not usual.spread_in(column.name)
    )
