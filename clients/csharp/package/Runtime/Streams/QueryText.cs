#nullable enable
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace Worldd
{
    /// <summary>The little that the client must know about a query. Parsing is the daemon's job.</summary>
    internal static class QueryText
    {
        private const string Name = @"^[A-Za-z_][A-Za-z0-9_]*\z";
        /// <summary>The start of a region, up to its component's name.</summary>
        private const string RegionStart = @"^within(_geo)?\s*\(\s*\w+\s*(?=,)";

        public static bool SelectsEverything(JsonValue query) =>
            query.Kind == JsonKind.String ? Split(query.AsString(), ',').Contains("*") : query["select"].Is("*");

        /// <summary>The query as a move leaves it, or undefined if the text form cannot say that region.</summary>
        public static JsonValue WithRegion(JsonValue query, JsonValue within)
        {
            if (query.Kind != JsonKind.String) return new JsonObject(query) { ["within"] = within };
            string? region = Spell(within);
            List<string> terms = Split(query.AsString(), ',');
            // With two regions, the daemon is left to refuse a move that was made offline.
            if (region == null || terms.Count(IsRegion) > 1) return default;
            int place = terms.FindIndex(IsRegion);
            if (place < 0) terms.Add(region);
            else terms[place] = region;
            return string.Join(", ", terms);
        }

        /// <summary>
        /// The query with its region shrunk to a point, for a stream that will move at once. The region
        /// as first given may be large, or around an entity that has gone.
        /// </summary>
        public static string WithEmptyRegion(string text) => string.Join(", ", Split(text, ',')
            .Select(term => IsRegion(term) ? $"{Regex.Match(term, RegionStart).Value}, 0, 0, 0)" : term));

        /// <summary>Whether this is the region that a stream can move, which one among alternatives is not.</summary>
        private static bool IsRegion(string term) => Regex.IsMatch(term, RegionStart) && Split(term, '|').Count == 1;

        /// <summary>
        /// A ball in the text form. A move made while offline has not been checked, so all else,
        /// malformed or not, is left for the daemon to read as JSON.
        /// </summary>
        private static string? Spell(JsonValue within)
        {
            JsonValue component = within["component"], center = within["center"], around = within["around"];
            bool isPoint = center.Kind == JsonKind.Array && center.Count > 1
                && center.Items.All(item => item.Kind == JsonKind.Number);
            bool isBall =
                within.Members.All(member => member.Key is "component" or "geo" or "center" or "around" or "radius")
                && component.Kind == JsonKind.String && Regex.IsMatch(component.AsString(), Name)
                && within["radius"].Kind == JsonKind.Number && isPoint != around.HasValue;
            if (!isBall) return null;
            string place = isPoint ? string.Join(", ", center.Items) : around.Is("$self") ? "$self" : around.ToString();
            string term = within["geo"] == true ? "within_geo" : "within";
            return $"{term}({component.AsString()}, {place}, {within["radius"]})";
        }

        /// <summary>Splits a text query at a separator, where that is outside strings and brackets.</summary>
        private static List<string> Split(string text, char separator)
        {
            var terms = new List<string>();
            int depth = 0, start = 0;
            bool isQuoted = false;
            for (int at = 0; at < text.Length; at++)
            {
                if (text[at] == '"') isQuoted = !isQuoted;
                else if (isQuoted) at += text[at] == '\\' ? 1 : 0;
                else if (text[at] is '(' or '[') depth++;
                else if (text[at] is ')' or ']') depth--;
                else if (text[at] == separator && depth == 0)
                {
                    terms.Add(text[start..at].Trim());
                    start = at + 1;
                }
            }
            terms.Add(text.Substring(start).Trim());
            return terms.FindAll(term => term != "");
        }
    }
}
