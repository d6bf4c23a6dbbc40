"""From a table as it is given to the trials of a test or of a log, or to a doubt."""

from gym_bandits.data.checks import dates, groups, misreadings, outcome, people
from gym_bandits.data.reading.options import Data, Reading, errors_in
from gym_bandits.data.reading.reader import read_table
from gym_bandits.data.table import Table


def read_trials(data: Data, reading: Reading) -> Table:
    """A log keeps the order of time, and has no periods."""
    table, is_log = read_table(data, reading), bool(reading.events_for)
    with errors_in(table.source):
        misreadings.check(table, reading)
        outcome.check_direction(table, reading)
        outcome.add_rivals(table, reading)
        if not is_log:
            table = dates.with_periods(table)
        if not table.doubts:  # a person in two tests has not seen two arms of one
            table = people.one_trial_each(table, reading)
        table = people.without_mixed_buckets(table)
        table = dates.without_running_totals(table, reading, groups.segments(table))
        table = dates.side_by_side(table)
        if table.propensities is None and table.features is None:
            groups.check(table, replayed=is_log)
    return table
