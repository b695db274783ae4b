// Draws the elements that hold a choice: selects, multi-selects, radio buttons and checkboxes.

import { element } from "./dom.js";
import { withEmoji } from "./emoji.js";
import { icon } from "./icons.js";

export function drawSelect(control, use) {
  const { id, type, label, optional } = control;
  const many = type.startsWith("multi_");
  const placeholder = control.placeholder ?? (many ? "Select options" : "Select an option");
  // An app may start a picker at something that this person cannot see.
  const hidden = control.entry.filter((value) => !control.choices.some((choice) => choice.value === value));
  const choices = [...control.choices, ...hidden.map((value) => ({ value, label: "Private" }))];
  const select = element("select", { id, "aria-label": label || placeholder });
  const chips = element("span.chips");

  const change = keepingEntry(control, use, (entry) => {
    // As in Slack, a required choice that has been made cannot be unmade.
    const blank = many || optional || entry.length === 0 ? [element("option", { value: "" }, placeholder)] : [];
    select.replaceChildren(...blank, ...drawOptions(choices.filter(({ value }) => !many || !entry.includes(value))));
    select.value = many ? "" : (entry[0] ?? "");
    select.classList.toggle("blank", !select.value);
    if (many) chips.replaceChildren(...entry.map(drawChip));
  });

  function drawChip(value) {
    const text = withEmoji(choices.find((choice) => choice.value === value).label);
    const onclick = () => change((entry) => entry.filter((each) => each !== value));
    const remove = element("button", { type: "button", "aria-label": `Remove ${text}`, onclick }, icon("close"));
    return element("span.chip", {}, text, remove);
  }

  select.onchange = () => change((entry) => [...(many ? entry : []), select.value].filter(Boolean));
  return many ? element("div.multi-select", {}, chips, select) : select;
}

function drawOptions(choices) {
  const draw = ({ value, label }) => element("option", { value }, withEmoji(label));
  return [...Map.groupBy(choices, ({ group }) => group ?? null)].flatMap(([label, members]) =>
    label ? element("optgroup", { label }, members.map(draw)) : members.map(draw),
  );
}

export function drawOptionList(control, use) {
  const type = control.type === "checkboxes" ? "checkbox" : "radio";
  const onchange = () => change(() => boxes.filter((box) => box.checked).map((box) => box.value));
  const boxes = control.choices.map(({ value }) => element("input", { type, name: control.id, value, onchange }));
  const change = keepingEntry(control, use, (entry) => {
    for (const box of boxes) box.checked = entry.includes(box.value);
  });
  const drawRow = ({ label, description }, index) =>
    element(
      "label",
      {},
      boxes[index],
      element("span", {}, withEmoji(label), description && element("small", {}, description)),
    );
  const role = type === "radio" ? "radiogroup" : "group";
  return element("div.option-list", { role, "aria-label": control.label || null }, control.choices.map(drawRow));
}

/** Shows the entry, and returns a function that changes it, and changes it back if a `confirm` is denied. */
function keepingEntry({ entry }, use, show) {
  show(entry);
  return async (revise) => {
    const before = entry;
    show((entry = revise(entry)));
    if (!(await use(entry))) show((entry = before));
  };
}
