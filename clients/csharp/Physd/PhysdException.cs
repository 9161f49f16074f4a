using System;
using System.Collections.Generic;
using System.Text.RegularExpressions;
using Physd.V1;

namespace Physd
{
    /// <summary>
    /// A call or an input that failed. One that its own token cancels throws
    /// <see cref="OperationCanceledException"/> instead.
    /// </summary>
    public class PhysdException : Exception
    {
        /// <summary>Makes one from a status, such as that of a <see cref="QueryResult"/>.</summary>
        public PhysdException(StatusCode code, string message, ErrorInfo? info = null, Exception? cause = null)
            : base(message, cause)
        {
            Code = code;
            Reason = info is { Reason: { Length: > 0 } } ? info.Reason : NameOf(code);
            Metadata = (info ?? new ErrorInfo()).Metadata;
        }

        /// <summary>The kind of failure.</summary>
        public StatusCode Code { get; }

        /// <summary>Such as "FENCED", or else the code's name, such as "NOT_FOUND".</summary>
        public string Reason { get; }

        /// <summary>The path of the field at fault, such as "commands[2].teleport.id", or empty.</summary>
        public string Field => Metadata.TryGetValue("field", out string? path) ? path : "";

        /// <summary>What goes with the reason. See <see cref="ErrorInfo"/>.</summary>
        public IReadOnlyDictionary<string, string> Metadata { get; }

        /// <summary>Whether this is how a broken stream ends, directly or through a proxy.</summary>
        internal bool IsBreak =>
            Code is StatusCode.Unavailable or StatusCode.Cancelled or StatusCode.Internal or StatusCode.Unknown;

        internal PhysdException WithMessage(string message) => new(Code, message, ToInfo(), this);

        internal ErrorInfo ToInfo()
        {
            var info = new ErrorInfo { Reason = Reason };
            foreach (KeyValuePair<string, string> entry in Metadata)
            {
                info.Metadata.Add(entry.Key, entry.Value);
            }
            return info;
        }

        private static string NameOf(StatusCode code) =>
            Regex.Replace(code.ToString(), "(?<=.)[A-Z]", "_$0").ToUpperInvariant();
    }
}
