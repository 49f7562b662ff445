#nullable enable
using System;
using System.Globalization;
using System.Text;

namespace Worldd
{
    /// <summary>Reads UTF-8 in place. Whatever is not JSON is a FormatException.</summary>
    internal struct JsonReader
    {
        /// <summary>Far more than the daemon nests, and far less than a thread's stack holds.</summary>
        private const int MaxDepth = 512;
        private const string Escapes = "\"\\/bfnrt", Escaped = "\"\\/\b\f\n\r\t";

        private readonly byte[] bytes;
        private readonly int end;
        private int at;

        public JsonReader(byte[] bytes, int end, int at)
        {
            this.bytes = bytes;
            this.end = end;
            this.at = at;
        }

        public bool IsAtNumber => Peek() == '-' || IsDigit(Current);

        private char Current => at < end ? (char)bytes[at] : '\0';

        /// <summary>The next character that is not white space.</summary>
        public char Peek()
        {
            char next;
            while ((next = Current) <= ' ' && (next is ' ' or '\n' or '\r' or '\t')) at++;
            return next;
        }

        /// <summary>Where the next value starts.</summary>
        public int Start()
        {
            Peek();
            return at;
        }

        /// <summary>Opens an array or an object, and tells whether it has contents.</summary>
        public bool Enter(char close)
        {
            Expect(close == ']' ? '[' : '{');
            return !Take(close);
        }

        /// <summary>After an item or a member, tells whether another follows.</summary>
        public bool Continue(char close)
        {
            if (Take(',')) return true;
            Expect(close);
            return false;
        }

        /// <summary>Passes a member's name and its colon, and returns where the name starts.</summary>
        public int SkipName()
        {
            int start = Start();
            SkipString();
            Expect(':');
            return start;
        }

        /// <summary>Checks and passes a value, and returns where it starts.</summary>
        public int Skip(int depth = 0)
        {
            int start = Start();
            if (depth > MaxDepth) throw Expected("less nesting");
            switch (Current)
            {
                case '{':
                    for (bool more = Enter('}'); more; more = Continue('}'))
                    {
                        SkipName();
                        Skip(depth + 1);
                    }
                    break;
                case '[':
                    for (bool more = Enter(']'); more; more = Continue(']')) Skip(depth + 1);
                    break;
                case '"': SkipString(); break;
                case 't': SkipWord("true"); break;
                case 'f': SkipWord("false"); break;
                case 'n': SkipWord("null"); break;
                default: SkipNumber(); break;
            }
            return start;
        }

        public ReadOnlySpan<byte> ReadRaw()
        {
            int start = Skip();
            return bytes.AsSpan(start, at - start);
        }

        /// <summary>Of a text that <see cref="Skip"/> has checked.</summary>
        public double ReadNumber()
        {
            if (!IsAtNumber) throw Expected("a number");
            return Numbers.Parse(bytes, ref at, end);
        }

        public string ReadString()
        {
            int start = Start();
            SkipString();
            string text = Encoding.UTF8.GetString(bytes, start + 1, at - start - 2);
            if (!text.Contains('\\')) return text;
            var plain = new StringBuilder(text.Length);
            for (int index = 0; index < text.Length; index++)
            {
                if (text[index] != '\\') plain.Append(text[index]);
                else if (text[++index] != 'u') plain.Append(Escaped[Escapes.IndexOf(text[index])]);
                else
                {
                    // The halves of a surrogate pair come as two escapes, and so need no care.
                    ReadOnlySpan<char> hex = text.AsSpan(index + 1, 4);
                    plain.Append((char)int.Parse(hex, NumberStyles.HexNumber, CultureInfo.InvariantCulture));
                    index += 4;
                }
            }
            return plain.ToString();
        }

        public void ExpectEnd()
        {
            if (Start() < end) throw Expected("the end");
        }

        private static bool IsDigit(char character) => (uint)(character - '0') <= 9;

        private bool Take(char character)
        {
            if (Peek() != character) return false;
            at++;
            return true;
        }

        private void Expect(char character)
        {
            if (!Take(character)) throw Expected($"'{character}'");
        }

        private void SkipWord(string word)
        {
            for (int index = 0; index < word.Length; index++, at++)
                if (Current != word[index]) throw Expected(word);
        }

        private void SkipString()
        {
            Expect('"');
            for (; Current != '"'; at++)
            {
                if (Current < ' ') throw Expected("the rest of a string");
                if (Current != '\\') continue;
                at++;
                if (Escapes.Contains(Current)) continue;
                if (Current != 'u') throw Expected("an escape");
                for (int digit = 0; digit < 4; digit++)
                {
                    at++;
                    if (!Uri.IsHexDigit(Current)) throw Expected("a hexadecimal digit");
                }
            }
            at++;
        }

        private void SkipNumber()
        {
            if (!IsAtNumber) throw Expected("a value");
            if (Current == '-') at++;
            if (Current == '0') at++;
            else SkipDigits();
            if (Current == '.')
            {
                at++;
                SkipDigits();
            }
            if (Current is not ('e' or 'E')) return;
            at++;
            if (Current is '+' or '-') at++;
            SkipDigits();
        }

        private void SkipDigits()
        {
            int next = at;
            while (next < end && IsDigit((char)bytes[next])) next++;
            if (next == at) throw Expected("a digit");
            at = next;
        }

        private FormatException Expected(string what) =>
            new FormatException($"expected {what} at byte {at} of the JSON text");
    }
}
