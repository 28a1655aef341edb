"""A column of results for polars, whose expressions accept no column but a Series."""

from typing import Any

import polars


class PolarsColumn(polars.Series):  # type: ignore[misc]
    """A Series that also has the conversions of a Column."""

    def __arrow_array__(self, type: object = None) -> Any:
        return self.to_arrow()  # pyarrow casts it to `type`

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as a plain Series, which opens without hmmtools."""
        return polars.Series, (), self.__getstate__()

    def to_pylist(self) -> list[Any]:
        return list(self.to_list())
