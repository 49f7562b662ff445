/**
 * Ties an object's methods to it. Vue and other state libraries hand out a Proxy in an object's
 * place, and a method that got the Proxy as `this` could not reach the private fields.
 * @param {object} object
 */
export function bindMethods(object) {
  const prototype = Object.getPrototypeOf(object);
  for (const key of Reflect.ownKeys(prototype)) {
    const method = Object.getOwnPropertyDescriptor(prototype, key)?.value;
    if (key === "constructor" || typeof method !== "function") continue;
    const value = method.bind(object);
    Object.defineProperty(object, key, { value, writable: true, configurable: true });
  }
}
