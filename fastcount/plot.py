"""Matplotlib figures of analysis results. They need the `plot` extra."""

import numpy as np
import pyarrow as pa
lazy from matplotlib.figure import Figure

from fastcount.formats.display import escape_control_characters
from fastcount.runtime import files
from fastcount.runtime.arrays import FloatArray
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.validation import import_extra

__all__ = ["ngram_entropy", "profile", "strategies", "trigger_decay"]

IMAGE_EXTENSIONS = (".png", ".svg", ".pdf")
DOTS_PER_INCH = 150
BLUE, GREY, ORANGE = "#1f5fa8", "#7a7a7a", "#d1690f"


def profile(table: pa.Table, path: files.PathLike | None = None) -> Figure:
    """Plot excess MI by distance, beside the raw MI and its permutation baseline.

    Parameters
    ----------
    table
        A result of `fastcount.profile` with `chance=True`.
    path
        A .png, .svg or .pdf file to write, if any.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    ValueError
        If `table` lacks a column or has no `mi_excess` values, or `path` has another extension.

    Examples
    --------
    >>> import fastcount as fc
    >>> figure = fc.plot.profile(fc.profile(fc.example(), [1, 2, 4]))
    >>> len(figure.axes)
    2
    """
    columns = _read_columns(table, "fc.profile", "distance", "mi_excess", "mi", "mi_chance")
    distances, excess_mi, raw_mi, baseline_mi = columns[:, np.argsort(columns[0])]
    if np.isnan(excess_mi).all():
        raise InvalidValueError(
            "column 'mi_excess' has no values; use chance=True and distances that have pairs"
        )
    figure = create_figure(9, 3.8)
    excess_axes, raw_axes = figure.subplots(1, 2)
    excess_axes.plot(distances, excess_mi, "o-", color=BLUE, markersize=4)
    excess_axes.set(title="Excess over the permutation baseline", ylabel="Excess MI (bits)")
    if np.nanmin(excess_mi) > 0:
        excess_axes.set_yscale("log")
        excess_axes.yaxis.set_major_formatter("{x:g}")
    else:
        excess_axes.axhline(0, color=GREY, linewidth=0.8)
    raw_axes.plot(distances, raw_mi, "o-", color=BLUE, markersize=4, label="measured")
    raw_axes.plot(distances, baseline_mi, "--", color=GREY, label="permutation baseline")
    raw_axes.set(title="Raw MI and its baseline", ylabel="MI (bits)")
    raw_axes.legend(frameon=False)
    for axes in (excess_axes, raw_axes):
        axes.set(xlabel="Distance (tokens)", xscale="log" if distances[0] > 0 else "symlog")
        axes.xaxis.set_major_formatter("{x:g}")
    return finish_figure(figure, path)


def ngram_entropy(table: pa.Table, path: files.PathLike | None = None) -> Figure:
    """Plot training and held-out entropy by order, beside the share of n-grams seen once.

    Parameters
    ----------
    table
        A result of `fastcount.compute_ngram_entropy`.
    path
        A .png, .svg or .pdf file to write, if any.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    ValueError
        If `table` lacks a column, or `path` has another extension.

    Examples
    --------
    >>> import fastcount as fc
    >>> figure = fc.plot.ngram_entropy(fc.compute_ngram_entropy(fc.example(), max_order=3))
    >>> len(figure.axes)
    2
    """
    names = ("order", "conditional_entropy", "held_out_cross_entropy", "singletons", "total")
    columns = _read_columns(table, "fc.compute_ngram_entropy", *names)
    orders, training_bits, held_out_bits, singletons, totals = columns[:, np.argsort(columns[0])]
    figure = create_figure(9, 3.8)
    entropy_axes, singleton_axes = figure.subplots(1, 2)
    entropy_axes.plot(orders, held_out_bits, "o-", color=BLUE, label="held out (Kneser-Ney)")
    entropy_axes.plot(orders, training_bits, "o--", color=GREY, label="on the counted text")
    entropy_axes.set(title="Entropy of the next word", ylabel="Bits per token")
    entropy_axes.set_ylim(bottom=0)
    entropy_axes.legend(frameon=False)
    singleton_axes.bar(orders, singletons / np.maximum(totals, 1), color=GREY)
    singleton_axes.set(title="N-grams seen once", ylabel="Share of all occurrences", ylim=(0, 1))
    singleton_axes.yaxis.set_major_formatter("{x:.0%}")
    for axes in (entropy_axes, singleton_axes):
        axes.set(xlabel="Order", xticks=orders)
    return finish_figure(figure, path)


def trigger_decay(table: pa.Table, path: files.PathLike | None = None) -> Figure:
    """Plot a target's probability in each bucket, against its overall probability.

    Parameters
    ----------
    table
        A result of `fastcount.trigger_decay`.
    path
        A .png, .svg or .pdf file to write, if any.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    ValueError
        If `table` lacks a column, or `path` has another extension.

    Examples
    --------
    >>> import fastcount as fc
    >>> figure = fc.plot.trigger_decay(fc.trigger_decay(fc.example(), "break", "loop"))
    >>> figure.axes[0].get_ylabel()
    'Mean probability at a position'
    """
    producer = "fc.trigger_decay"
    _validate_columns(table, producer, "bucket")
    probabilities, events, counts = _read_columns(table, producer, "probability", "events", "count")
    metadata = {
        key.decode(): escape_control_characters(value.decode())
        for key, value in (table.schema.metadata or {}).items()
    }
    trigger, target = metadata.get("trigger", "trigger"), metadata.get("target", "target")
    figure = create_figure(9, 3.8)
    axes = figure.subplots()
    bars = axes.bar(table["bucket"].to_pylist(), np.nan_to_num(probabilities), color=BLUE)
    axes.bar_label(bars, [f"{count:,.0f}" for count in counts], fontsize=8, color=GREY)
    overall_probability = counts.sum() / max(events.sum(), 1)
    axes.axhline(overall_probability, linestyle="--", color=ORANGE, label="overall")
    axes.legend(frameon=False)
    is_by_occurrences = metadata.get("by") == "occurrences"
    variable = "Earlier occurrences of" if is_by_occurrences else "Distance to the last"
    axes.set_xlabel(f"{variable} “{trigger}” in the document", parse_math=False)
    axes.set_ylabel("Mean probability at a position")
    axes.set_title(f"“{target}” after “{trigger}” (its count above each bar)", parse_math=False)
    return finish_figure(figure, path)


def strategies(table: pa.Table, path: files.PathLike | None = None) -> Figure:
    """Plot the speed and peak memory of each counting strategy.

    Parameters
    ----------
    table
        The table that `fastcount bench --output` writes.
    path
        A .png, .svg or .pdf file to write, if any.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    ValueError
        If `table` lacks a column, or `path` has another extension.

    Examples
    --------
    >>> import fastcount as fc
    >>> import pyarrow as pa
    >>> row = {"strategy": "rows", "auto": "yes", "pairs_per_second": 9e7, "peak_memory_mb": 40}
    >>> len(fc.plot.strategies(pa.Table.from_pylist([row])).axes)
    2
    """
    producer = "`fastcount bench`"
    _validate_columns(table, producer, "strategy", "auto")
    speeds, peaks = _read_columns(table, producer, "pairs_per_second", "peak_memory_mb")
    names = [
        f"{row['strategy']} (auto)" if row["auto"] == "yes" else row["strategy"]
        for row in table.to_pylist()
    ]
    figure = create_figure(8, 2.8)
    panels = {"Million pairs a second": speeds / 1e6, "Peak memory (MB)": peaks}
    all_axes = figure.subplots(1, 2, sharey=True)
    for axes, (label, values) in zip(all_axes, panels.items(), strict=True):
        bars = axes.barh(names, np.nan_to_num(values), color=BLUE)
        bar_labels = ["not measured" if np.isnan(value) else f"{value:,.0f}" for value in values]
        axes.bar_label(bars, bar_labels, padding=3)
        axes.set(xlabel=label, xmargin=0.15)
    all_axes[0].invert_yaxis()
    return finish_figure(figure, path)


def validate_plot_path(path: files.PathLike) -> None:
    """Reject a plot that could not be saved. Commands call this before they start work."""
    if files.validate_output_path(path).suffix.lower() not in IMAGE_EXTENSIONS:
        extensions = ", ".join(IMAGE_EXTENSIONS)
        raise InvalidValueError(f"cannot infer an image format from {path}; use {extensions}")
    import_extra("matplotlib.figure", "plot")


def create_figure(width_inches: float, height_inches: float) -> Figure:
    """Return an empty figure that does not depend on pyplot's global state."""
    import_extra("matplotlib.figure", "plot")
    return Figure((width_inches, height_inches), layout="constrained")


def finish_figure(figure: Figure, path: files.PathLike | None) -> Figure:
    """Apply the common style, save the figure if `path` is given, and return it."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    if path is not None:
        validate_plot_path(path)
        image_format = files.to_path(path).suffix.removeprefix(".").lower()
        with files.write_atomically(path) as temporary_path:
            figure.savefig(temporary_path, format=image_format, dpi=DOTS_PER_INCH)
    return figure


def _validate_columns(table: pa.Table, producer: str, *names: str) -> None:
    if not isinstance(table, pa.Table):
        raise InvalidTypeError(
            f"table must be the pyarrow.Table from {producer}, not {type(table).__name__}"
        )
    for name in names:
        if name not in table.column_names:
            raise InvalidValueError(f"table has no column {name!r}; pass the result of {producer}")


def _read_columns(table: pa.Table, producer: str, *names: str) -> FloatArray:
    """Return one row of floats for each named column, with NaN for null."""
    _validate_columns(table, producer, *names)
    return np.array([table[name].to_pylist() for name in names], np.float64)
