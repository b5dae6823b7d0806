// IndexedDB values as JSON. The encoding is the one in Playwright's storage_state, so that its files load here and
// ours load there. Blobs, files, data views and keys are our additions.

const VIEWS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
  dv: DataView,
};
const CONSTANTS: Record<string, unknown> = { undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };

interface Tagged {
  ref?: number;
  v?: string;
  d?: string;
  bi?: string;
  r?: { p: string; f: string };
  e?: { n: string; m: string; s?: string };
  ta?: { b: string; k: keyof typeof VIEWS };
  ab?: { b: string };
  blob?: { b: string; type: string; name?: string; lastModified?: number };
  key?: { jwk: JsonWebKey; algorithm: unknown; usages: KeyUsage[] };
}

/** Whether JSON would give the value back as it is. */
export function isPlain(value: unknown, seen = new Set<unknown>()): boolean {
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  if (value === null || typeof value === "string" || typeof value === "boolean") return true;
  if (typeof value !== "object" || seen.has(value)) return false;
  seen.add(value);
  if (Array.isArray(value)) return Array.from(value).every((part) => isPlain(part, seen));
  return Object.getPrototypeOf(value) === Object.prototype && Object.values(value).every((part) => isPlain(part, seen));
}

/** Rejects for a value that cannot leave the browser, such as a key that is not extractable. */
export async function encode(value: unknown, seen = new Map<unknown, number>()): Promise<unknown> {
  const constant = Object.keys(CONSTANTS).find((name) => Object.is(CONSTANTS[name], value));
  if (constant) return { v: constant };
  if (typeof value === "bigint") return { bi: String(value) };
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
  if (value instanceof Error) return { e: { n: value.name, m: value.message, s: value.stack } };
  if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
  if (ArrayBuffer.isView(value)) {
    const kind = Object.entries(VIEWS).find(([, view]) => value instanceof view)?.[0];
    if (kind) return { ta: { b: toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)), k: kind } };
  }
  if (value instanceof Blob) {
    const named = value instanceof File ? { name: value.name, lastModified: value.lastModified } : {};
    return { blob: { b: toBase64(new Uint8Array(await value.arrayBuffer())), type: value.type, ...named } };
  }
  if (globalThis.CryptoKey && value instanceof CryptoKey) {
    const jwk = await crypto.subtle.exportKey("jwk", value);
    return { key: { jwk, algorithm: await encode(value.algorithm), usages: value.usages } };
  }
  if (seen.has(value)) return { ref: seen.get(value) };
  seen.set(value, seen.size + 1);
  const [tag, parts] = takeApart(value);
  const encoded: unknown[] = [tag];
  for (const part of parts) encoded.push(await encode(part, seen));
  return encoded;
}

export async function decode(encoded: unknown, made: unknown[] = []): Promise<unknown> {
  if (typeof encoded !== "object" || encoded === null) return encoded;
  if (Array.isArray(encoded)) return putTogether(encoded, made);
  const { ref, v, d, bi, r, e, ta, ab, blob, key } = encoded as Tagged;
  if (ref) return made[ref - 1];
  if (v) return CONSTANTS[v];
  if (d !== undefined) return new Date(d ?? NaN);
  if (bi) return BigInt(bi);
  if (r) return new RegExp(r.p, r.f);
  if (e) return Object.assign(new Error(e.m), { name: e.n, stack: e.s });
  if (ta) return new (VIEWS[ta.k] as new (buffer: ArrayBuffer) => unknown)(fromBase64(ta.b));
  if (ab) return fromBase64(ab.b);
  if (blob) {
    const bytes = [fromBase64(blob.b)];
    return blob.name === undefined ? new Blob(bytes, blob) : new File(bytes, blob.name, blob);
  }
  if (key) return crypto.subtle.importKey("jwk", key.jwk, (await decode(key.algorithm)) as Algorithm, true, key.usages);
  return decodeNumbered(encoded, made);
}

function takeApart(value: object): [string, unknown[]] {
  if (Array.isArray(value)) return ["a", value];
  if (value instanceof Set) return ["s", [...value]];
  if (value instanceof Map) return ["m", [...value].flat()];
  if (Object.getPrototypeOf(value) === Object.prototype) return ["o", Object.entries(value).flat()];
  throw new TypeError("this kind of value cannot be saved");
}

async function putTogether([tag, ...encoded]: unknown[], made: unknown[], id = made.length + 1): Promise<unknown> {
  const whole = tag === "a" ? [] : tag === "s" ? new Set() : tag === "m" ? new Map() : {};
  made[id - 1] = whole;
  const parts: unknown[] = [];
  for (const part of encoded) parts.push(await decode(part, made));
  parts.forEach((part, at) => {
    if (Array.isArray(whole)) whole.push(part);
    else if (whole instanceof Set) whole.add(part);
    else if (at % 2 && whole instanceof Map) whole.set(parts[at - 1], part);
    else if (at % 2) Object.defineProperty(whole, String(parts[at - 1]), { value: part, enumerable: true });
  });
  return whole;
}

/** Earlier releases of Playwright write arrays and objects in this way. */
function decodeNumbered(encoded: { a?: unknown[]; o?: { k: string; v: unknown }[]; id?: number }, made: unknown[]) {
  if (encoded.a) return putTogether(["a", ...encoded.a], made, encoded.id);
  if (encoded.o) return putTogether(["o", ...encoded.o.flatMap(({ k, v }) => [k, v])], made, encoded.id);
  throw new TypeError("an IndexedDB value is in an encoding that we do not know");
}

function toBase64(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(text);
}

function fromBase64(text: string): ArrayBuffer {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;
}
