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

        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Goes over the list, in a <c>foreach</c> without allocating.</summary>
        public struct Enumerator : IEnumerator<T>
        {
            private readonly JsonList<T> list;
            private JsonValue.ItemEnumerator inPlace;
            private int index;

            internal Enumerator(JsonList<T> list) => (this.list, inPlace, index) = (list, list.array.Items, -1);

            public T Current => list.items != null ? list.items[index] : list.read!(inPlace.Current);

            object? IEnumerator.Current => Current;

            public bool MoveNext() => list.items != null ? ++index < list.items.Length : inPlace.MoveNext();

            public void Reset() => this = new Enumerator(list);

            public void Dispose() { }
        }
    }
}
