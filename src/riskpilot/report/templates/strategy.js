// Every position of the slider was worked out beforehand, so this only chooses what is shown.
{
  const section = document.getElementById("strategy");
  const slider = section.querySelector("[type=range]");
  const positions = JSON.parse(slider.dataset.positions);
  slider.addEventListener("input", () => {
    const place = slider.valueAsNumber;
    const { words, cells } = positions[place];
    section.querySelector("output").textContent = words;
    slider.setAttribute("aria-valuetext", words);
    section.querySelectorAll("[data-slides]").forEach((cell, index) => { cell.textContent = cells[index]; });
    for (const chart of section.querySelectorAll("[data-figure]")) {
      const figure = JSON.parse(chart.dataset.figure);
      const [mark, ...lines] = figure.data;
      for (const axis of "xy") mark[axis] = mark[axis].map((_, sample) => lines[sample][axis][place]);
      chart.dataset.figure = JSON.stringify(figure);
      if (chart.data) Plotly.restyle(chart, { x: [mark.x], y: [mark.y] }, 0);
    }
  });
}
