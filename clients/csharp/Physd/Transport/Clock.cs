using System.Diagnostics;

namespace Physd.Transport
{
    internal static class Clock
    {
        /// <summary>Seconds on a steady clock.</summary>
        public static double Now => Stopwatch.GetTimestamp() / (double)Stopwatch.Frequency;
    }
}
