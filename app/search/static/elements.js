// Building the page. Text only ever goes in as text nodes, so a document cannot bring markup with it.
export const $ = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Fills one of the lists of buttons, which is hidden when it is empty.
export function fill(id, buttons) {
  $(id).querySelector("ul").replaceChildren(...buttons.map((button) => make("li", {}, button)));
  $(id).hidden = !buttons.length;
}

export function showScreen(id, heading) {
  for (const screen of document.querySelectorAll(".screen")) screen.hidden = screen.id !== id;
  const title = $(id).querySelector("h1");
  title.textContent = document.title = heading;
  title.focus();
}
