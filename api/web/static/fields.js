/** The fields of the watch editor, each with its fault beside it. */
import { h, span } from "./dom.js";
import { LEVEL_RANGE, LEVELS, RULES } from "./draft.js";
import { connection } from "./live.js";
import { quotation } from "./panel.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").Field} Field */

/** @type {Record<string, [string, string]>} */
const RULE_LABELS = {
  spike: ["It spikes", "far more stories than usual"],
  tone: ["Its tone turns bad", "far more of them negative"],
  every: ["Any story arrives", "for rare names"],
};

const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** @param {string} text */
const capitalised = (text) => text.replace(/^./u, (letter) => letter.toUpperCase());

/** The attributes that tie a control to its remark. @param {Draft} draft @param {Field} field */
function described(draft, field) {
  const fault = draft.fault(field);
  return {
    id: `edit-${field}`,
    "aria-invalid": Boolean(fault && !fault.isWarning),
    "aria-describedby": `edit-${field}-remark`,
  };
}

/** A field's fault, or else its hint. @param {Draft} draft @param {Field} field @param {Child} hint */
function remark(draft, field, hint) {
  const fault = draft.fault(field);
  const text = field === "q" || field === "where" ? draft.texts[field] : "";
  return h(
    `div.muted.remark#edit-${field}-remark`,
    { class: fault && (fault.isWarning ? "warn" : "bad"), "aria-live": "polite" },
    fault ? [quotation(text, fault.column), h("p", {}, capitalised(fault.message))] : hint,
  );
}

/** @param {Draft} draft @param {Field} field @param {Child} label @param {Child} control @param {Child} hint */
function labelled(draft, field, label, control, hint) {
  return h(
    "div.field",
    {},
    h("label", { for: `edit-${field}` }, label),
    control,
    remark(draft, field, hint),
  );
}

/** Enter saves, as in any other field, unless it ends the composition of a word. @param {KeyboardEvent} event */
function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  /** @type {HTMLTextAreaElement} */ (event.target).form?.requestSubmit();
}

/** A query may be long, or have line breaks. @param {Draft} draft @param {"q" | "where"} field @param {Attributes} more */
function queryArea(draft, field, more) {
  return h("textarea", {
    ...described(draft, field),
    ...VERBATIM,
    ...more,
    value: draft.texts[field],
    oninput: (event) => draft.type(field, event.target.value),
    onkeydown: submitOnEnter,
  });
}

/** The query, the filter and the name. @param {Draft} draft */
export function definitionFields(draft) {
  const query = queryArea(draft, "q", {
    rows: 2,
    placeholder: 'Such as "rate cut" OR inflation',
    autofocus: true,
  });
  const filter = queryArea(draft, "where", { rows: 1, placeholder: "Such as source:Reuters" });
  const name = h("input", {
    ...described(draft, "name"),
    ...VERBATIM,
    value: draft.typedName ?? draft.watch.name,
    oninput: (event) => (draft.typedName = event.target.value),
  });
  const isRenamed = draft.stored && draft.stored.name !== draft.watch.name;
  const hasRedis = Boolean(connection.health?.redis);
  return [
    labelled(draft, "q", "Query", query, null),
    labelled(
      draft,
      "where",
      ["Filter", span("muted", " optional")],
      filter,
      "Its share is then taken among these stories alone.",
    ),
    labelled(
      draft,
      "name",
      "Name",
      name,
      isRenamed && hasRedis && "Its keys in Redis will take the new name.",
    ),
  ];
}

/** @param {string} id @param {boolean} checked @param {(checked: boolean) => unknown} set @param {Child[]} label */
function checkbox(id, checked, set, ...label) {
  const onchange = (/** @type {FieldEvent} */ event) => set(event.target.checked);
  return h(
    "label.choice",
    { key: id },
    h("input", { id, type: "checkbox", checked, onchange }),
    span("", ...label),
  );
}

/** @param {Draft} draft */
function rulesField(draft) {
  const boxes = RULES.map((rule) => {
    const [label, meaning] = RULE_LABELS[rule];
    const set = (/** @type {boolean} */ checked) =>
      (draft.rules = RULES.filter((each) =>
        each === rule ? checked : draft.rules.includes(each),
      ));
    return checkbox(
      `edit-${rule}`,
      draft.rules.includes(rule),
      set,
      label,
      span("muted", ` ${meaning}`),
    );
  });
  return h("fieldset", {}, h("legend", {}, "Alert when"), boxes);
}

/** @param {Draft} draft */
function sensitivityField(draft) {
  const usual = connection.health?.sensitivity;
  const usualName = Object.entries(LEVELS).find(([, level]) => level === usual)?.[0] ?? usual;
  const options = [
    ["", `As the monitor (${usualName})`],
    ...Object.keys(LEVELS).map((name) => [name, capitalised(name)]),
    ["number", "A number…"],
  ].map(([value, label]) => h("option", { value }, label));
  const isNumber = draft.sensitivity === "number";
  const choice = h(
    "select#edit-level",
    { value: draft.sensitivity, onchange: (event) => (draft.sensitivity = event.target.value) },
    options,
  );
  const number = h("input", {
    ...described(draft, "sensitivity"),
    inputmode: "decimal",
    autocomplete: "off",
    "aria-label": "Sensitivity as a number",
    value: draft.level,
    oninput: (event) => (draft.level = event.target.value),
  });
  const { min, max } = LEVEL_RANGE;
  const hint = isNumber
    ? `From ${min} to ${max}. Low is ${LEVELS.low}, and high is ${LEVELS.high}.`
    : "Higher means more alerts of spikes and of tone.";
  return h(
    "div.field",
    {},
    h("label", { for: "edit-level" }, "Sensitivity"),
    h("div.pair", {}, choice, isNumber && number),
    remark(draft, "sensitivity", hint),
  );
}

/** Those that the watch names are offered even if the monitor lacks them, so that saving loses none. @param {Draft} draft @param {string[]} chosen */
function webhookBoxes(draft, chosen) {
  const known = connection.health?.webhooks ?? [];
  const names = new Set([...known.map(({ name }) => name), ...(draft.original?.notify ?? [])]);
  return [...names].map((name) => {
    const format = known.find((each) => each.name === name)?.format;
    const set = (/** @type {boolean} */ checked) =>
      (draft.notify = checked ? [...chosen, name] : chosen.filter((other) => other !== name));
    const detail = format
      ? span("muted", ` ${format}`)
      : span("muted.warn", " not on this monitor");
    return checkbox(`edit-webhook-${name}`, chosen.includes(name), set, name, detail);
  });
}

/** @param {Draft} draft */
function destinationsField(draft) {
  const { webhooks = [], redis } = connection.health ?? {};
  const names = webhooks.map(({ name }) => name);
  const always = `Alerts always appear on this page${redis ? ", and in Redis" : ""}.`;
  const legend = h("legend", {}, "Send alerts to");
  if (!names.length && !draft.original?.notify) {
    const option = h("code", {}, "--webhook NAME=URL");
    const hint = [
      always,
      " For Slack, Discord, Teams or a URL, start the monitor with ",
      option,
      ".",
    ];
    return h("fieldset", {}, legend, remark(draft, "notify", hint));
  }
  const { notify } = draft;
  const setAll = (/** @type {boolean} */ all) =>
    (draft.notify = all ? null : (draft.original?.notify ?? names));
  return h(
    "fieldset",
    { "aria-describedby": "edit-notify-remark" },
    legend,
    checkbox(
      "edit-notify",
      !notify,
      setAll,
      "Every webhook",
      !notify && span("muted", ` ${names.join(", ")}`),
    ),
    notify && h("div.webhooks", {}, webhookBoxes(draft, notify)),
    remark(draft, "notify", always),
  );
}

/** The rules, the sensitivity and the destinations. @param {Draft} draft */
export function alertFields(draft) {
  return [rulesField(draft), sensitivityField(draft), destinationsField(draft)];
}
