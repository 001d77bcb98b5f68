"""A row of a job list, as it was written."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it; in JSON Lines, the line
    cells: dict[str, str] = field(default_factory=dict)  # by column, without the empty ones
    others: dict[str, object] = field(default_factory=dict)  # the user's own columns
    fault: str | None = None  # why the row cannot be read
