#nullable enable
using System;
using System.Globalization;
using System.Numerics;
using System.Text;

namespace Worldd
{
    /// <summary>
    /// Decimal numbers, read and written exactly. Mono's own parser can be off in the last bit, and
    /// drops the sign of zero.
    /// </summary>
    internal static class Numbers
    {
        /// <summary>Any such digits fit in 64 bits. The daemon writes 17 at most.</summary>
        private const ulong MaxBeforeDigit = 999_999_999_999_999_999;
        /// <summary>Beyond these, any such digits give zero or an infinity.</summary>
        private const int MinExponent = -343, MaxExponent = 309;
        /// <summary>
        /// The one shortest text of a float whose nearest double lies just between two floats,
        /// and rounds on to the wrong one.
        /// </summary>
        private const double RoundsTwice = 7.038531e-26;
        private const int RoundsTwiceBits = 0x15AE43FD;

        private static readonly double[] ExactPowers =
        {
            1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
            1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
        };
        /// <summary>Each is worked out when it is first needed, by whichever thread.</summary>
        private static readonly Power?[] Powers = new Power?[MaxExponent - MinExponent + 1];

        /// <summary>The double that is nearest to a valid JSON number of up to 19 digits.</summary>
        public static double Parse(byte[] text, ref int position, int end)
        {
            int at = position;
            bool isNegative = text[at] == '-';
            if (isNegative) at++;
            ulong digits = 0;
            long exponent = 0;
            for (bool isFraction = false; at < end; at++)
            {
                uint digit = (uint)(text[at] - '0');
                if (digit > 9)
                {
                    if (text[at] != '.') break;
                    isFraction = true;
                }
                else if (digits <= MaxBeforeDigit)
                {
                    digits = digits * 10 + digit;
                    if (isFraction) exponent--;
                }
                else if (!isFraction) exponent++;
            }
            if (at < end && (text[at] | 0x20) == 'e') exponent += ParseExponent(text, ref at, end);
            position = at;
            double size = Scale(digits, exponent);
            return isNegative ? -size : size;
        }

        public static bool TryParseInteger(ReadOnlySpan<byte> text, out bool isNegative, out ulong size)
        {
            isNegative = text.IndexOf((byte)'-') == 0;
            size = 0;
            if (isNegative) text = text.Slice(1);
            foreach (byte character in text)
            {
                uint digit = (uint)(character - '0');
                if (digit > 9 || size > (ulong.MaxValue - digit) / 10) return false;
                size = size * 10 + digit;
            }
            return text.Length > 0;
        }

        /// <summary>A short text that reads back as this finite number.</summary>
        public static string Format(double value)
        {
            if (value == 0) return double.IsNegative(value) ? "-0" : "0";
            if (Math.Abs(value) < 1e15 && value == (long)value)
                return ((long)value).ToString(CultureInfo.InvariantCulture);
            string text = value.ToString("R", CultureInfo.InvariantCulture);
            return Parse(text) == value ? text : value.ToString("G17", CultureInfo.InvariantCulture);
        }

        /// <summary>The double of a float's short text, so that 0.1f is sent as 0.1.</summary>
        public static double Widen(float value)
        {
            if (value == 0 || !float.IsFinite(value)) return value;
            double wide = Parse(value.ToString("R", CultureInfo.InvariantCulture));
            return (float)wide == value && Math.Abs(wide) != RoundsTwice ? wide : value;
        }

        public static float Narrow(double value) =>
            Math.Abs(value) == RoundsTwice
                ? Math.Sign(value) * BitConverter.Int32BitsToSingle(RoundsTwiceBits)
                : (float)value;

        private static double Parse(string text)
        {
            int at = 0;
            return Parse(Encoding.ASCII.GetBytes(text), ref at, text.Length);
        }

        private static long ParseExponent(byte[] text, ref int at, int end)
        {
            bool isNegative = text[++at] == '-';
            if (isNegative || text[at] == '+') at++;
            long size = 0;
            for (; at < end && (uint)(text[at] - '0') <= 9; at++)
                size = Math.Min(size * 10 + (text[at] - '0'), uint.MaxValue);
            return isNegative ? -size : size;
        }

        /// <summary>The double that is nearest to digits × 10^exponent.</summary>
        private static double Scale(ulong digits, long exponent)
        {
            if (digits == 0 || exponent < MinExponent) return 0;
            if (exponent > MaxExponent) return double.PositiveInfinity;
            // One operation on two exact doubles rounds once.
            if (digits <= 1UL << 53 && exponent > -ExactPowers.Length && exponent < ExactPowers.Length)
            {
                double exact = (long)digits;
                return exponent < 0 ? exact / ExactPowers[-exponent] : exact * ExactPowers[exponent];
            }

            // Eisel and Lemire's method: the top 128 bits of the product decide the rounding.
            Power power = Powers[exponent - MinExponent] ??= new Power((int)exponent);
            int scale = power.Scale + 128;
            for (; digits >> 63 == 0; scale--) digits <<= 1;
            ulong high = Multiply(digits, power.High, out ulong low);
            ulong carry = Multiply(digits, power.Low, out _);
            low = unchecked(low + carry);
            if (low < carry) high++;

            // The number is now high × 2^scale. A double keeps 53 bits of it, or fewer near zero.
            int dropped = Math.Max(high >> 63 == 0 ? 10 : 11, -1074 - scale);
            if (dropped > 64) return 0;
            ulong halves = high >> (dropped - 1), kept = halves >> 1;
            bool isTie = halves << (dropped - 1) == high && low == 0 && Math.Abs(exponent) <= 27;
            if ((halves & 1) != 0 && (!isTie || (kept & 1) != 0)) kept++;
            // The leading bit of `kept` adds one to the exponent's field, and so does a carry.
            ulong bits = ((ulong)(scale + dropped + 1074) << 52) + kept;
            return bits >> 52 >= 2047 ? double.PositiveInfinity : BitConverter.Int64BitsToDouble((long)bits);
        }

        /// <summary>Returns the upper half of the product.</summary>
        private static ulong Multiply(ulong a, ulong b, out ulong low)
        {
            unchecked
            {
                ulong aLow = (uint)a, aHigh = a >> 32, bLow = (uint)b, bHigh = b >> 32;
                ulong middle = aHigh * bLow + (aLow * bLow >> 32);
                low = a * b;
                return aHigh * bHigh + (middle >> 32) + (aLow * bHigh + (uint)middle >> 32);
            }
        }

        /// <summary>A power of ten, as 128 bits × 2^Scale. A negative one is rounded up.</summary>
        private sealed class Power
        {
            public readonly ulong High, Low;
            public readonly int Scale;

            public Power(int exponent)
            {
                BigInteger whole = BigInteger.Pow(10, Math.Abs(exponent));
                int width = 0;
                while (!(whole >> width).IsZero) width++;
                Scale = exponent >= 0 ? width - 128 : -width - 127;
                BigInteger bits = exponent >= 0 ? (whole << 128) >> width : (BigInteger.One << -Scale) / whole + 1;
                High = (ulong)(bits >> 64);
                Low = (ulong)(bits & ulong.MaxValue);
            }
        }
    }
}
