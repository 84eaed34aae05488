(async () => {
  const one = (selector) => document.querySelector(selector);
  const count = (selector) => document.querySelectorAll(selector).length;
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const slide = (selector, value) => Object.assign(one(selector), { value }).dispatchEvent(new Event("input"));
  const steps = {
    "right arrow": () => press("ArrowRight"),
    "down arrow": () => press("ArrowDown"),
    "next event button": () => one("#next-chapter").click(),
    "previous message button": () => one("#previous-message").click(),
    "event slider": () => slide("#chapter-slider", 4),
    "click on the line of P": () => document.querySelectorAll("#file li")[4].click(),
    "play for two ticks": async () => {
      press(" ");
      await new Promise((done) => setTimeout(done, 1600));
      press(" ");
    },
    "end key": () => press("End"),
    "message slider": () => slide("#message-slider", 0),
  };
  const notes = [];
  for (const [name, step] of Object.entries(steps)) {
    await step();
    notes.push(
      `${name}: ${one("#message-count").textContent}, ${one("#chapter-count").textContent}`,
      `  caption: ${one("#caption").textContent}`,
      `  line: ${one("#file .current").children[1].textContent}`,
      `  ${count("#system .node")} nodes, ${count("#system .link")} links, ${count("#spacetime .arrow")} arrows in time, ` +
        `${count("#file .printed")} printed, ${one("#counts tr").children[2].textContent} counted, ${count("img")} images`,
    );
  }
  document.body.append(Object.assign(document.createElement("output"), { textContent: JSON.stringify(notes) }));
})();
