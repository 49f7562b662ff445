#nullable enable
using System;
using System.Linq;
using System.Text;
using static Worldd.Tests.Check;

namespace Worldd.Tests
{
    internal static class JsonCases
    {
        public static void WhatIsNotJsonIsRefusedWithItsPlace()
        {
            string[] texts =
            {
                "", "[1,]", "{'a':1,}", "{a:1}", "[1 2]", "01", "1.", "-", "1e", ".5", "+1", "NaN", "tru", "'\\x'",
                "'\\u12'", "'a\nb'", "'open", "[", "{'a'}", "1 1", "[1}", "1\0", new string('[', 100_000),
            };
            foreach (string text in texts) Throws<FormatException>("at byte", () => Json(text));
            Throws<FormatException>("expected a value at byte 5", () => Json("[1,2,]"));
            Equal("{\"a\":[1,true,null,{}],\"b\":[]}",
                Json(" { 'a' : [ 1 ,\ttrue,\r\nnull , { } ] , 'b':[ ] } ").ToString());
        }

        public static void TextKeepsEscapesAndSurrogatePairs()
        {
            const string Plain = "\"\\/\b\f\n\r\t\u0001 é 😀";
            Equal(Plain, JsonValue.Parse(@"""\""\\\/\b\f\n\r\t\u0001 \u00E9 \ud83d\ude00""").AsString());
            JsonValue holder = new JsonObject { [Plain] = Plain };
            That(holder[Plain].Is(Plain) && !holder[Plain].Is("\""), "a name and a value come back");
            That(!Json("'ab'").Is("a") && !Json("'a'").Is("ab") && !Json("['a','b']")[0].Is("a\",\"b"),
                "Is compares all");
            Throws<EncoderFallbackException>("D83D", () => JsonValue.Array("half \ud83d"));
        }

        public static void IntegersBeyondADoubleTravelAsStrings()
        {
            Equal("[9007199254740991,\"9007199254740993\",\"-9223372036854775808\",\"18446744073709551615\",-5]",
                JsonValue.Array((1L << 53) - 1, (1L << 53) + 1, long.MinValue, ulong.MaxValue, -5).ToString());
            Equal(long.MinValue, Json("'-9223372036854775808'").AsLong());
            Equal(ulong.MaxValue, Json("'18446744073709551615'").AsULong());
            Throws<InvalidOperationException>("expected a long", () => Json("'9223372036854775808'").AsLong());
            Throws<InvalidOperationException>("expected a ulong", () => Json("'18446744073709551616'").AsULong());
            Throws<InvalidOperationException>("expected a ulong, not -1", () => Json("-1").AsULong());
            Throws<InvalidOperationException>("expected an int, not 3000000000", () => Json("3e9").AsInt());
            Throws<InvalidOperationException>("expected an int, not 1.5", () => Json("1.5").AsInt());
            Throws<InvalidOperationException>("expected a long", () => Json("9007199254740993").AsLong());
            Throws<InvalidOperationException>("not 1.5", () => Json("1.5").AsLong());
            Throws<InvalidOperationException>("not a value that is missing", () => Json("{}")["a"]["b"][3].AsFloat());
        }

        public static void NumbersAndTimesIgnoreTheCulture()
        {
            Equal("[0.1,-1234.5,\"NaN\",\"Infinity\",\"-Infinity\",-0]",
                JsonValue.Array(0.1f, -1234.5, double.NaN, float.PositiveInfinity, double.NegativeInfinity,
                    -0.0).ToString());
            That(float.IsNaN(Json("'NaN'").AsFloat()) && double.IsNegativeInfinity(Json("'-Infinity'").AsDouble()),
                "they come back");
            Is("'2026-03-01T14:30:40.000412Z'",
                new DateTimeOffset(2026, 3, 1, 15, 30, 40, TimeSpan.FromHours(1)).AddTicks(4120));
        }

        public static void HardNumbersAreReadToTheLastBit()
        {
            (string, double)[] numbers =
            {
                ("-0", -0.0), ("1e23", 1e23), ("9007199254740993", 9007199254740992),
                    ("9007199254740995", 9007199254740996),
                ("4503599627370496.5", 4503599627370496), ("4503599627370497.5", 4503599627370498),
                ("5e-324", double.Epsilon), ("2.4703282292062327e-324", 0), ("2.4703282292062328e-324", double.Epsilon),
                ("2.2250738585072011e-308", 2.225073858507201e-308),
                    ("2.2250738585072012e-308", 2.2250738585072014e-308),
                ("1.7976931348623158E+308", double.MaxValue), ("1.7976931348623159e308", double.PositiveInfinity),
                ("1e-99999999999999999999", 0), ("0.000000000000000000000000000001", 1e-30),
                ("123456789012345678901234567890", 1.2345678901234568e29),
            };
            foreach (var (text, number) in numbers)
                Equal((text, BitConverter.DoubleToInt64Bits(number)),
                    (text, BitConverter.DoubleToInt64Bits(Json(text).AsDouble())));
        }

        public static void AnyFloatGoesToTheDaemonAndComesBackTheSame(string address)
        {
            var random = new Random(1);
            long Bits() => (long)random.Next() << 33 ^ (long)random.Next() << 16 ^ random.Next();
            double[] wide = Enumerable.Range(0, 5000).Select(_ => BitConverter.Int64BitsToDouble(Bits()))
                .Where(double.IsFinite).Prepend(-0.0).ToArray();
            float[] narrow = wide.Select(_ => BitConverter.Int32BitsToSingle((int)Bits() & ~(1 << 23))).ToArray();
            // Its text rounds to another float by way of a double.
            narrow[0] = BitConverter.Int32BitsToSingle(0x15AE43FD);
            narrow[1] = BitConverter.Int32BitsToSingle(0x15AE43FE);

            using var client = new WorlddClient(address);
            client.Wait(client.ConnectAsync());
            _ = client.CallAsync("component.define", Json("{'name':'Both','fields':{'wide':'f64','narrow':'f32'}}"));
            var columns = new JsonObject { ["Both"] = new JsonObject { ["wide"] = wide, ["narrow"] = narrow } };
            JsonValue entities = client.Wait(
                client.CallAsync("batch.spawn",
                    new JsonObject { ["count"] = wide.Length, ["columns"] = columns }))["entities"];
            WorlddStream stream = client.Subscribe("Both");
            client.Wait(stream.Ready);
            Equal(wide.Length, entities.Count);
            for (int index = 0; index < entities.Count; index++)
            {
                JsonValue both = stream.Mirror[entities[index].AsLong()]["Both"];
                Equal(BitConverter.DoubleToInt64Bits(wide[index]),
                    BitConverter.DoubleToInt64Bits(both["wide"].AsDouble()));
                Equal(narrow[index], both["narrow"].AsFloat());
            }
        }

        public static void ValuesCompareByContentAndAnObjectIsCopiedWhenGiven()
        {
            var builder = new JsonObject { ["a"] = new[] { 1, 2 }, ["left out"] = default, ["b"] = (string?)null };
            JsonValue given = builder;
            builder["a"] = 3;
            Is("{'b':null,'a':[1.0,2]}", given);
            Equal(Json("{'b':null,'a':[1.0,2]}").GetHashCode(), given.GetHashCode());
            That(given != builder && Json("[1,2]") != Json("[2,1]") && Json("1") != Json("'1'"), "others differ");
            Equal((JsonKind.Null, JsonKind.Undefined), (given["b"].Kind, given["left out"].Kind));
        }
    }
}
