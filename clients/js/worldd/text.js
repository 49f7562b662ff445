// UTF-8, also where TextEncoder and TextDecoder are missing, as they are in Jest's jsdom.

const encoder = globalThis.TextEncoder && new TextEncoder();
const decoder = globalThis.TextDecoder && new TextDecoder();

/** @type {(text: string) => Uint8Array} */
export const toBytes = (text) => (encoder ? encoder.encode(text) : globalThis.Buffer.from(text));

/** @type {(bytes: Uint8Array) => string} */
export const toText = (bytes) =>
  decoder ? decoder.decode(bytes) : globalThis.Buffer.from(bytes).toString();
