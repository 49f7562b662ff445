#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;

namespace Worldd
{
    /// <summary>
    /// A typed list in a struct of <c>worldctl types csharp</c>. It is either an array of the game's, or
    /// read in place from a <see cref="JsonValue"/>, and then lasts as long as that does.
    /// </summary>
    public readonly struct JsonList<T> : IReadOnlyList<T>
    {
        private readonly T[]? items;
        private readonly JsonValue array;
        private readonly Func<JsonValue, T>? read;

        public JsonList(JsonValue array, Func<JsonValue, T> read) =>
            (items, this.array, this.read) = (null, array, read);

        private JsonList(T[] items) => (this.items, array, read) = (items, default, null);

        public int Count => items?.Length ?? array.Count;

        public T this[int index] =>
            index < 0 || index >= Count ? throw new ArgumentOutOfRangeException(nameof(index)) :
            items != null ? items[index] : read!(array[index]);

        public static implicit operator JsonList<T>(T[] items) => new JsonList<T>(items);

        public IEnumerator<T> GetEnumerator()
        {
            for (int index = 0; index < Count; index++) yield return this[index];
        }

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
