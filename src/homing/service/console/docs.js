// The API's reference, drawn from its OpenAPI schema, with a form to try each call.

import { send } from "./api.js";
import { byId, confirmed, fill, html } from "./dom.js";

const TONES = { get: "info", post: "good", delete: "bad" };
const HARMLESS = /^(GET |POST \/api\/trips(\/{id}\/flights)?$)/;
const api = await (await fetch("openapi.json")).json();

const resolved = (schema) => (schema.$ref ? api.components.schemas[schema.$ref.split("/").pop()] : schema);
const prose = (text = "") => text.split("`").map((part, index) => (index % 2 ? html("code", part) : part));
const schemaOf = (part) => Object.values(part?.content ?? {})[0]?.schema;

/** The object that a schema is, may be, or is a list of. */
function objectIn(schema) {
  const { properties, items, anyOf } = resolved(schema);
  return properties ? resolved(schema) : [items, ...(anyOf ?? [])].filter(Boolean).map(objectIn).find(Boolean);
}

function typeOf(schema) {
  const { anyOf, enum: choices, prefixItems, items, type } = resolved(schema);
  if (anyOf) return anyOf.map(typeOf).join(" | ");
  if (choices) return choices.map((choice) => JSON.stringify(choice)).join(" | ");
  if (prefixItems) return `[${prefixItems.map(typeOf).join(", ")}]`;
  return items ? `list of ${typeOf(items)}` : type;
}

function fieldRows(schema, isRequest, prefix = "") {
  const { properties = {}, required = [] } = objectIn(schema) ?? {};
  return Object.entries(properties).map(([name, field]) => {
    const need = required.includes(name) ? "Required." : field.default != null && `Default: ${JSON.stringify(field.default)}.`;
    const notes = html("td", isRequest && need && html("b", `${need} `), prose(field.description));
    const row = html("tr", html("td", html("code", prefix + name)), html("td.quiet", typeOf(field)), notes);
    return [row, fieldRows(field, isRequest, `${prefix}${name}.`)];
  });
}

function trial(method, path, parameters, body) {
  const examples = Object.entries((body && objectIn(body)?.properties) ?? {}).filter(([, field]) => field.examples);
  const example = JSON.stringify(Object.fromEntries(examples.map(([name, field]) => [name, field.examples[0]])), null, 2);
  // For a call that changes the site, an example is only a hint, and cannot be sent as it stands.
  const isHarmless = HARMLESS.test(`${method} ${path}`);
  const editor = body && html("textarea", { rows: example.split("\n").length + 1, spellcheck: false, required: "", placeholder: examples.length ? example : null }, isHarmless && example);
  const inputs = parameters.map(({ schema, required }) =>
    html("input", { [isHarmless ? "value" : "placeholder"]: schema.examples?.[0], required: required ? "" : null }),
  );
  const output = html("pre", { role: "status", tabindex: 0 });
  const onsubmit = async (event) => {
    event.preventDefault();
    const given = (where) => parameters.flatMap((each, i) => (each.in === where && inputs[i].value ? [[each.name, inputs[i].value]] : []));
    const address = given("path").reduce((filled, [name, value]) => filled.replace(`{${name}}`, encodeURIComponent(value)), path);
    if (!isHarmless && !(await confirmed("Change the live site?", `${method} ${address} is no rehearsal. It acts on the site that the robot uses.`, "Send it"))) return;
    try {
      const options = { body: editor?.value, headers: Object.fromEntries(given("header")) };
      const response = await send(method, `.${address}?${new URLSearchParams(given("query"))}`, options);
      const [type, text] = [response.headers.get("content-type"), await response.text()];
      const answer = type === "image/png" ? "A PNG image." : type === "application/json" && text ? JSON.stringify(JSON.parse(text), null, 2) : text;
      output.textContent = `${response.status} ${response.statusText}\n${answer}`;
    } catch (error) {
      output.textContent = error.message;
    }
  };
  const labels = parameters.map((each, i) => html("label", `${each.name} (${each.in}). ${(each.description ?? "").replaceAll("`", "")}`, inputs[i]));
  return html("form", { onsubmit }, labels, editor && html("label", "Body", editor), html("button.primary", "Send"), output);
}

function section({ method, path, summary, description, parameters = [], requestBody, responses }) {
  const [status, response] = Object.entries(responses)[0];
  const [body, answer] = [schemaOf(requestBody), schemaOf(response)];
  const title = summary[0] + summary.slice(1).toLowerCase();
  return html(
    "details",
    html("summary.row", html(`span.badge.${TONES[method]}`, method.toUpperCase()), html("code", path), html("span.quiet", title)),
    html(
      "div",
      description && html("p", prose(description)),
      body && [html("h3", "Body"), html("table", fieldRows(body, true))],
      html("h3", `Answer (${status})`),
      answer && html("table", fieldRows(answer, false)),
      html("h3", "Try it on this site"),
      trial(method.toUpperCase(), path, parameters, body),
    ),
  );
}

const calls = Object.entries(api.paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, call]) => ({ method, path, ...call })));
const groups = [...Map.groupBy(calls, (call) => call.tags[0])];
fill(byId("calls"), html("p", prose(api.info.description)), groups.map(([tag, some]) => [html("h2", tag), some.map(section)]));
