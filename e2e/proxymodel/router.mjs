// Kong's expression router, behind one JSON line in and one out.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

// The package is built for bundlers, so its two halves are joined by hand.
const read = (name) => readFileSync(new URL(`node_modules/@kong/atc-router/${name}`, import.meta.url));
const atc = await import(`data:text/javascript;base64,${read("atc-router_bg.js").toString("base64")}`);
const { instance } = await WebAssembly.instantiate(read("atc-router_bg.wasm"), { "./atc-router_bg.js": atc });
atc.__wbg_set_wasm(instance.exports);

function schemaOf(...groups) {
  const schema = new atc.Schema();
  for (const [type, fields] of groups.flatMap(Object.entries)) {
    for (const field of fields) schema.addField(field, type);
  }
  return schema;
}

const netFields = {
  String: ["net.protocol", "tls.sni"],
  Int: ["net.src.port", "net.dst.port"],
  IpAddr: ["net.src.ip", "net.dst.ip"],
};
const httpFields = {
  String: ["http.method", "http.host", "http.path", "http.path.segments.*", "http.headers.*", "http.queries.*"],
  Int: ["http.path.segments.len"],
};
const streamSchema = schemaOf(netFields);
const httpSchema = schemaOf(netFields, httpFields);

// The binding tells whether anything matched and not what, so every expression
// gets a router of its own.
const routers = new Map();
function routerOf(text) {
  if (!routers.has(text)) {
    const router = new atc.Router(httpSchema);
    const error = router.addMatcher(0, "00000000-0000-0000-0000-000000000000", text);
    if (error) throw new Error(error);
    routers.set(text, router);
  }
  return routers.get(text);
}

function fieldsOf({ Predicate, Logical }) {
  return Predicate ? [Predicate.lhs.var_name] : Object.values(Logical).flat().flatMap(fieldsOf);
}

const operators = {
  Equals: "==", NotEquals: "!=", Regex: "~", Prefix: "^=", Postfix: "=^", Contains: "contains",
  Greater: ">", GreaterOrEqual: ">=", Less: "<", LessOrEqual: "<=", In: "in", NotIn: "not in",
};

// trace walks a tree in the router's order and collects the predicates that
// held, because those set the captures, which the binding does not hand out.
// The router itself judges each one.
function trace({ Predicate, Logical }, context, held) {
  if (Logical?.And) return Logical.And.every((side) => trace(side, context, held));
  if (Logical?.Or) return Logical.Or.some((side) => trace(side, context, held));
  if (Logical) return !trace(Logical.Not, context, held);

  const { lhs, op, rhs } = Predicate;
  const [[type, value]] = Object.entries(rhs);
  const left = lhs.transformations.reduce((inner, name) => `${name.toLowerCase()}(${inner})`, lhs.var_name);
  const right = type === "String" || type === "Regex" ? `"${value.replace(/["\\]/g, "\\$&")}"` : value;
  if (!routerOf(`${left} ${operators[op]} ${right}`).execute(context)) return false;
  held.push({ field: lhs.var_name, transformations: lhs.transformations, op, value: String(value) });
  return true;
}

const parsed = [];

// The binding cannot hand out a tree with the largest 64-bit integer, so the tree has
// JavaScript's largest in its place. The router still gets the expression as written.
function withSafeIntegers(expression) {
  return expression.replace(/"(?:[^"\\]|\\.)*"|\b9223372036854775807\b/g, (text) => (text[0] === '"' ? text : Number.MAX_SAFE_INTEGER));
}

function parse({ expression, stream }) {
  const result = atc.Parser.parse(withSafeIntegers(expression), stream ? streamSchema : httpSchema);
  if (result.status !== "ok") throw new Error(result.validationError ?? JSON.stringify(result.parseError));
  parsed.push({ text: expression, tree: result.expression });
  return { id: parsed.length - 1, fields: fieldsOf(result.expression) };
}

function match({ ids, values }) {
  const context = new atc.Context(httpSchema);
  try {
    for (const { field, value } of values ?? []) {
      const type = httpSchema.typeOf(field);
      context.addValue(field, { [type]: type === "Int" ? Number(value) : value });
    }
    const matched = (ids ?? []).flatMap((id, i) => (routerOf(parsed[id].text).execute(context) ? [i] : []));
    const held = [];
    if (matched.length && !trace(parsed[ids[matched[0]]].tree, context, held)) {
      throw new Error("the router and the trace of its predicates disagree");
    }
    return { matched, held };
  } finally {
    context.free();
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  let reply;
  try {
    reply = "expression" in request ? parse(request) : match(request);
  } catch (error) {
    reply = { error: String(error) };
  }
  console.log(JSON.stringify(reply));
}
