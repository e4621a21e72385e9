"""Draws docs/images/speed.svg from the GPU's tables in docs/performance.md."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

_DOCS = Path(__file__).parents[1] / "docs"
_TABLES = ("rasterize, ms", "step, ms", "textured step, ms")
_COLORS = {
    "`compute`": "#1b6ca8",
    "`compute` under XLA": "#6db6e3",
    "nvdiffrast": "#e08a1e",
    "`gl`": "#8a8f98",
}


def read_table(page: str, title: str) -> tuple[list[str], dict[str, list[float]]]:
    """Return the columns and the rows of the first table with this title."""
    lines = page[page.index(f"| {title} |") :].partition("\n\n")[0].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return header[1:], {name: list(map(float, cells)) for name, *cells in rows}


def main() -> None:
    page = (_DOCS / "performance.md").read_text()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "speed", "font.size": 9})
    figure, panels = plt.subplots(len(_TABLES), figsize=(8, 6.4), layout="constrained")
    for panel, title in zip(panels, _TABLES, strict=True):
        scenes, rows = read_table(page, title)
        for place, (name, color) in enumerate(_COLORS.items()):
            if name in rows:
                x = np.arange(len(scenes)) + 0.17 * (place - 1.5)
                label = name.replace("`", "")
                panel.scatter(x, rows[name], 45, color, marker="osD^"[place], label=label, zorder=2)
        for between in range(1, len(scenes)):
            panel.axvline(between - 0.5, color="#d8d8d8", linewidth=0.8)
        panel.set(yscale="log", ylabel=title, xticks=range(len(scenes)), xticklabels=scenes)
        panel.set(xlim=(-0.5, len(scenes) - 0.5), ylim=(0.02 if title == _TABLES[0] else 0.2, 10))
        panel.yaxis.set_major_formatter("{x:g}")
        panel.grid(axis="y", color="#eeeeee")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(_DOCS / "images/speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
