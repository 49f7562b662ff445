#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;

namespace Worldd.Tests
{
    internal static class Check
    {
        public static void That(bool condition, string what)
        {
            if (!condition) throw new InvalidOperationException($"it is not so that {what}");
        }

        public static void Equal<T>(T expected, T actual) =>
            That(EqualityComparer<T>.Default.Equals(expected, actual), $"{actual} is {expected}");

        /// <summary>The JSON has ' for ".</summary>
        public static void Is(string json, JsonValue actual) => Equal(Json(json), actual);

        public static void Near(double expected, double actual, double tolerance) =>
            That(Math.Abs(expected - actual) <= tolerance, $"{actual} is within {tolerance} of {expected}");

        public static T Throws<T>(string part, Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T error)
            {
                That(error.Message.Contains(part), $"\"{error.Message}\" has \"{part}\"");
                return error;
            }
            throw new InvalidOperationException($"nothing threw \"{part}\"");
        }

        public static JsonValue Json(string text) => JsonValue.Parse(text.Replace('\'', '"'));

        public static void PollUntil(WorlddClient client, Func<bool> condition)
        {
            var waited = Stopwatch.StartNew();
            for (client.Poll(); !condition(); client.Poll())
            {
                That(waited.Elapsed.TotalSeconds < 20, "it happens in time");
                Thread.Sleep(1);
            }
        }
    }
}
