#nullable enable
using System;
using System.Globalization;
using System.Linq;
using System.Reflection;

namespace Worldd.Tests
{
    /// <summary>The C# side of the tests. It runs on .NET and on Mono.</summary>
    internal static class Program
    {
        private static void Main(string[] arguments)
        {
            // As in German, and with the minus sign of Swedish.
            var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
            culture.NumberFormat.NumberDecimalSeparator = ",";
            culture.NumberFormat.NumberGroupSeparator = ".";
            culture.NumberFormat.NegativeSign = "\u2212";
            culture.DateTimeFormat.TimeSeparator = ".";
            CultureInfo.CurrentCulture = CultureInfo.DefaultThreadCurrentCulture = culture;

            if (arguments.Contains("bench")) Bench.Run();
            else new Puppet().Serve();
        }

        /// <summary>
        /// Runs a public static method of a class of cases, which takes the daemon's address or
        /// nothing.
        /// </summary>
        public static void RunCase(string type, string name, string address)
        {
            MethodInfo method = Type.GetType($"Worldd.Tests.{type}")!.GetMethod(name)!;
            method.Invoke(null, method.GetParameters().Select(_ => (object)address).ToArray());
        }
    }
}
